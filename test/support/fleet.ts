import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type Home, ROOT } from './home.ts';

/** Root's deploys make files immutable, and those could not be deleted with the test's folders. */
export function unlockAtEnd(folder: string): void {
  onTestFinished(() => void spawnSync('chattr', ['-R', '-f', '-i', folder]));
}

/** Copies the example fleet into the user's home, and returns its folder. */
export function exampleFleet(home: Home, name = 'fleet'): string {
  const dir = join(home.userHome, name);
  cpSync(join(ROOT, 'docs/example-fleet'), dir, { recursive: true });
  unlockAtEnd(home.userHome);
  return dir;
}
