// A file tool must not make, unasked, what would be disabled if a command had made it.
import { basename, dirname, join, relative } from 'node:path';
import type { FileChange } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { follow, statsOf, toBytes } from './disk.ts';
import { foldersAbove, isHookName, type Kind, LANDMARKS, SelfRunning } from './self-running.ts';

/** With a `HEAD` beside them, these make a folder a repository. */
const PARTS_OF_REPOSITORY = /^(config(\.worktree)?|commondir|hooks|objects|refs|rebase-merge|sequencer)$/i;

export function objectionTo({ path, after }: FileChange): string | undefined {
  const runs = kindsOf(toBytes(path)).some(
    (kind) => kind.is !== 'instructions' && (kind.is !== 'program' || (kind.when?.test(after) ?? true)),
  );
  return runs ? 'change a file that other programs run' : undefined;
}

/** Whether an inspection would look at this file. */
export function isInspected(path: string): boolean {
  return kindsOf(toBytes(path)).length > 0;
}

/** All that the programs which look in the folders above a real path would take it for. */
function kindsOf(path: string): Kind[] {
  const kinds: Kind[] = [];
  const finder = new SelfRunning((folder, way, kind) => {
    const real = follow(folder, way);
    if (real && isInside(real.toLowerCase(), path.toLowerCase())) kinds.push(kind);
    return real && statsOf(real) ? real : undefined;
  }, follow);
  finder.inHome();
  for (const folder of foldersAbove(path)) finder.inFolder(folder, [...LANDMARKS, basename(path)]);

  const hookFolders = [...finder.repositories.values()].flat();
  const isHook = hookFolders.includes(dirname(path)) && isHookName(basename(path));
  const completesRepository = (folder: string): boolean =>
    PARTS_OF_REPOSITORY.test(relative(folder, path).split('/')[0]!) && !!statsOf(join(folder, 'HEAD'));
  const isGits = basename(path).toUpperCase() === 'HEAD' || foldersAbove(path).some(completesRepository);
  return isHook || isGits ? [...kinds, { is: 'program' }] : kinds;
}
