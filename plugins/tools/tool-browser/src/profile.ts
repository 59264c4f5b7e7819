import { rmSync } from 'node:fs';
import { tryLock } from '@claw/core/lib/system';
import type { BrowserProfile } from './protocol.ts';

/** Long enough for the browser of a claw that was killed to finish closing. */
const WAIT_MS = 5000;

/** Keeps every other process from a profile, and returns the release. */
export function lockProfile({ lock }: BrowserProfile): () => void {
  const unlock = tryLock(lock, WAIT_MS);
  if (unlock) return unlock;
  throw new Error(
    'The browser is in use, most likely by `claw browser login`. Try again once its window is closed.',
  );
}

export function deleteProfile(profile: BrowserProfile): void {
  const unlock = lockProfile(profile);
  try {
    rmSync(profile.dir, { recursive: true, force: true });
  } finally {
    unlock();
  }
}
