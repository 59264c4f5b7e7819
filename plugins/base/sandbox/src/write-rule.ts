// A file tool must not make, unasked, what would be disabled if a command had made it.
import { basename, dirname, join, relative } from 'node:path';
import type { FileChange } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { toBytePath } from '@claw/core/lib/system';
import { resolvePath, tryStats } from './files.ts';
import {
  listFoldersAbove,
  isHookName,
  isAutorunName,
  type AutorunKind,
  AUTORUN_NAMES,
  AutorunFinder,
} from './autorun.ts';

/** With a `HEAD` beside them, the first make a folder a repository, and the others say what it runs. */
const STORES = ['objects', 'refs'];
const RUNS = ['config', 'config.worktree', 'commondir', 'hooks', 'rebase-merge', 'sequencer'];

/** What the programs that look in one place would run, by real paths in lower case. */
interface Finds {
  files: { path: string; kind: AutorunKind }[];
  hookFolders: string[];
}

/** Kept only until the event loop next turns. An undo has thousands of neighbouring paths reviewed in one go. */
const recentFinds = new Map<string, Finds>();

export function objectToAutorunWrite({ path, after }: FileChange): string | undefined {
  const runs = classifyPath(toBytePath(path)).some(
    (kind) => kind.is !== 'instructions' && (kind.is !== 'program' || (kind.when?.test(after) ?? true)),
  );
  return runs ? 'change a file that other programs run' : undefined;
}

/** Whether an inspection would look at this file. */
export function isAutorunPath(path: string): boolean {
  return classifyPath(toBytePath(path)).length > 0;
}

/** All that the programs which look in the folders above a real path would take it for. */
function classifyPath(path: string): AutorunKind[] {
  const names = isAutorunName(basename(path)) ? [...AUTORUN_NAMES, basename(path)] : AUTORUN_NAMES;
  const folders = listFoldersAbove(path);
  const finds = [
    find('~', (finder) => finder.inHome()),
    ...folders.map((folder) =>
      find(`${folder}\0${names.at(-1)}`, (finder) => finder.inFolder(folder, names)),
    ),
  ];
  const folded = path.toLowerCase();
  const kinds = finds.flatMap(({ files }) =>
    files.flatMap((file) => (isInside(file.path, folded) ? file.kind : [])),
  );
  const isHook =
    isHookName(basename(path)) && finds.some(({ hookFolders }) => hookFolders.includes(dirname(path)));
  const isGits = folders.some((folder) => shapesRepository(folder, path));
  return isHook || isGits ? [...kinds, { is: 'program' }] : kinds;
}

function find(place: string, look: (finder: AutorunFinder) => void): Finds {
  const known = recentFinds.get(place);
  if (known) return known;
  const files: Finds['files'] = [];
  const finder = new AutorunFinder((folder, way, kind) => {
    const real = resolvePath(folder, way);
    if (real) files.push({ path: real.toLowerCase(), kind });
    return real && tryStats(real) ? real : undefined;
  }, resolvePath);
  look(finder);
  const finds = { files, hookFolders: [...finder.repositories.values()].flat() };
  if (recentFinds.size === 0) setImmediate(() => recentFinds.clear());
  recentFinds.set(place, finds);
  return finds;
}

/** Whether writing `path` would make `folder` a repository, or change what that runs. */
function shapesRepository(folder: string, path: string): boolean {
  const holds = (name: string): boolean => !!tryStats(join(folder, name));
  const name = relative(folder, path).split('/')[0]!.toLowerCase();
  if (name === 'head') return dirname(path) === folder && !holds('HEAD') && RUNS.some(holds);
  return (RUNS.includes(name) || (STORES.includes(name) && !holds(name))) && holds('HEAD');
}
