import { dirname } from 'node:path';
import type { ChangedPath } from './changes.ts';
import { findMoves } from './moves.ts';
import { type NamedPath, displayPaths } from './names.ts';
import type { UndoStorage } from './storage.ts';
import { isLarge, type FileVersion } from './versions.ts';

const MAX_NAMES = 3;
/** Programs rewrite what is in these all the time, and nobody thinks of that as their files. */
const INTERNALS = /\/(\.git|\.hg|\.svn|\.jj|__pycache__)\/|\/__pycache__$/;

/** The line for a reply that has deleted or overwritten the owner's files, its subagents' work included. */
export async function describeLosses(
  storage: UndoStorage,
  { speaker, workspace, command }: Record<'speaker' | 'workspace' | 'command', string>,
): Promise<string | undefined> {
  const { changes, contents, database, inventory } = storage;
  const [deleted, overwritten, ids]: [NamedPath[], NamedPath[], Set<number>] = [[], [], new Set()];
  let isAnyLost = false;
  for (const { id } of changes.untold(speaker)) {
    const entries = await changes.entries(id);
    const moves = findMoves(entries);
    const gone: ChangedPath[] = [];
    for (const entry of entries) {
      await database.pace();
      const { path, before, after } = entry;
      if (!entry.untold || entry.doubt || !before || before.kind === 'special') continue;
      const isGone = after?.kind !== before.kind;
      if (isGone ? moves.has(path) : !isOverwritten(storage, before, after)) continue;
      if (isGone) gone.push(entry);
      if (INTERNALS.test(path) || before.kind === 'folder') continue;
      if (!isGone) overwritten.push({ path, isFolder: false });
      ids.add(id);
      isAnyLost ||=
        before.kind === 'dependencies' ||
        (before.kind === 'file' && !contents.has(before.content) && !inventory.findLinkTo(before, path));
    }
    const told = withoutNoise(gone);
    if (told.length > 0) ids.add(id);
    for (const item of told) deleted.push(item);
    await changes.markTold(id, entries);
  }
  if (ids.size === 0) return undefined;

  const sentence = (verb: string, items: NamedPath[]): string[] =>
    items.length > 0 ? [`${verb} ${displayPaths(items, workspace, MAX_NAMES, '`').join(', ')}.`] : [];
  const isLast = ids.size === 1 && ids.has(changes.lastToUndo(speaker)?.id ?? 0);
  const commands = isLast ? [command] : [...ids].toReversed().map((id) => `${command} ${id}`);
  const how = commands
    .slice(0, MAX_NAMES)
    .map((text) => `\`${text}\``)
    .join(', then ');
  return [
    ...sentence('Deleted', deleted),
    ...sentence('Overwrote', overwritten),
    `${how} takes ${isAnyLost ? 'back what it can, which is not all' : 'that back'}.`,
  ].join(' ');
}

/** Adding to the end of a file loses nothing. */
function isOverwritten({ contents }: UndoStorage, before: FileVersion, after: FileVersion): boolean {
  if (before.content === after.content || before.kind === 'dependencies') return false;
  if (before.kind === 'link' || after.size <= before.size) return true;
  if (isLarge(after)) return !isLarge(before) || before.identity !== after.identity;
  const [old, grown] = [contents.readSmall(before.content), contents.readSmall(after.content)];
  return !old || !grown?.subarray(0, old.length).equals(old);
}

/** A folder counts if a file has gone with it, and what is inside a repository if the repository has gone. */
function withoutNoise(gone: ChangedPath[]): NamedPath[] {
  const paths = new Set(gone.map(({ path }) => path));
  const isNoise = (path: string): boolean => {
    const match = INTERNALS.exec(path);
    return (
      !!match &&
      (match[0].includes('__pycache__') || !paths.has(path.slice(0, match.index + match[0].length - 1)))
    );
  };
  const files = gone.filter(({ path, before }) => before!.kind !== 'folder' && !isNoise(path));
  const folders = new Set<string>();
  for (const { path } of files)
    for (let folder = dirname(path); paths.has(folder) && !folders.has(folder); folder = dirname(folder))
      folders.add(folder);
  return [
    ...[...folders].map((path) => ({ path, isFolder: true })),
    ...files.map(({ path, before }) => ({ path, isFolder: before!.kind === 'dependencies' })),
  ];
}
