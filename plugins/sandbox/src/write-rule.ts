// A file tool must not make, unasked, what would be disabled if a command had made it.
import { basename, dirname, join, relative } from 'node:path';
import type { FileChange } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { follow, statsOf, toBytes } from './disk.ts';
import { foldersAbove, isHookName, type Kind, LANDMARKS, SelfRunning } from './self-running.ts';

/** With a `HEAD` beside them, the first make a folder a repository, and the others say what it runs. */
const STORES = ['objects', 'refs'];
const RUNS = ['config', 'config.worktree', 'commondir', 'hooks', 'rebase-merge', 'sequencer'];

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
  const isGits = foldersAbove(path).some((folder) => shapesRepository(folder, path));
  return isHook || isGits ? [...kinds, { is: 'program' }] : kinds;
}

/** Whether writing `path` would make `folder` a repository, or change what that runs. */
function shapesRepository(folder: string, path: string): boolean {
  const holds = (name: string): boolean => !!statsOf(join(folder, name));
  const name = relative(folder, path).split('/')[0]!.toLowerCase();
  if (name === 'head') return dirname(path) === folder && !holds('HEAD') && RUNS.some(holds);
  return (RUNS.includes(name) || (STORES.includes(name) && !holds(name))) && holds('HEAD');
}
