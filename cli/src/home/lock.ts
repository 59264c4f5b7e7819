import { join } from 'node:path';
import { tryLock } from '@claw/core/lib';
import type { Paths } from '../paths.ts';

const EDIT_WAIT_MS = 30_000;

/** Takes the home's lock and returns its release, or nothing if another process has it. */
export function tryHomeLock(paths: Paths): (() => void) | undefined {
  return tryLock(join(paths.state, 'lock'));
}

/** Runs an edit of the config or the secrets while no other process makes one. */
export function editAlone(paths: Paths, edit: () => void): void {
  const unlock = tryLock(join(paths.state, 'edit.lock'), EDIT_WAIT_MS);
  if (!unlock) throw new Error('Another claw process is changing the config or the secrets. Try again.');
  try {
    edit();
  } finally {
    unlock();
  }
}
