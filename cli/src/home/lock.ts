import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '@claw/core/lib';
import { tryLock } from '@claw/core/lib/system';
import type { Paths } from '../paths.ts';

const EDIT_WAIT_MS = 30_000;

/** Releases the lock when it is called. */
export interface HomeLock {
  (): void;
  /** Locks a file afresh if it has been deleted. */
  renew(): void;
}

/** A lock ends with its file, so the home has two. Either keeps others out while the other is deleted. */
export function lockFiles({ home, state }: Paths): string[] {
  return [join(state, 'lock'), join(home, '.holder')];
}

/** Takes the home's lock, or returns nothing if another process has it. */
export function tryHomeLock(paths: Paths): HomeLock | undefined {
  const held = new Map<string, { unlock: () => void; inode?: number }>();
  const inodeOf = (file: string): number | undefined => statSync(file, { throwIfNoEntry: false })?.ino;
  const release = (): void => [...held.values()].toReversed().forEach(({ unlock }) => unlock());

  function take(file: string): boolean {
    const unlock = tryLock(file);
    if (!unlock) return false;
    held.get(file)?.unlock();
    held.set(file, { unlock, inode: inodeOf(file) });
    return true;
  }
  function renew(): void {
    for (const [file, { inode }] of held) if (inodeOf(file) !== inode && existsSync(paths.home)) take(file);
  }

  checkWritable(paths);
  try {
    if (lockFiles(paths).every(take)) return Object.assign(release, { renew });
  } catch (error) {
    release();
    throw error;
  }
  release();
  return undefined;
}

/** Runs an edit of the config or the secrets while no other process makes one. */
export function editExclusively(paths: Paths, edit: () => void): void {
  checkWritable(paths);
  const unlock = tryLock(join(paths.state, 'edit.lock'), EDIT_WAIT_MS);
  if (!unlock) throw new Error('Another claw process is changing the config or the secrets. Try again.');
  try {
    edit();
  } finally {
    unlock();
  }
}

/** Why the home cannot be written, if it cannot. */
export function whyReadOnly({ home, state }: Paths): string | undefined {
  for (const folder of [home, state]) {
    try {
      accessSync(folder, constants.W_OK);
    } catch (error) {
      const cause = {
        EROFS:
          'is on a read-only disk. Mount that for writing, and check it for errors if it turned so by itself',
        EACCES: 'is read-only for this user. Put its owner and its mode right',
      }[codeOf(error) ?? ''];
      if (cause) return `claw can save nothing, since ${folder} ${cause}. \`claw backup FILE\` still works.`;
    }
  }
  return undefined;
}

function checkWritable(paths: Paths): void {
  const problem = whyReadOnly(paths);
  if (problem) throw new Error(problem);
}
