import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '@claw/core/lib';
import { tempDir } from '@claw/core/testing';
import { beforeEach, onTestFinished } from 'vitest';
import type { Home } from './home.ts';

/** As in the sandbox, a user namespace gives the right to mount. Root may have that right without one. */
const WAYS = [
  { unshare: ['--mount'], enter: ['--mount'] },
  { unshare: ['--map-root-user', '--mount'], enter: ['--user', '--preserve-credentials', '--mount'] },
];
const MOUNT = 'mount -t tmpfs -o size=16m,mode=700 tmpfs "$0"';
const way = WAYS.find(
  ({ unshare }) => spawnSync('unshare', [...unshare, 'sh', '-c', MOUNT, '/tmp']).status === 0,
);

/** Skips the file's tests where no disk can be made, except in CI. */
export function needsSmallDisk() {
  beforeEach(({ skip }) => skip(!way && !process.env.CI, 'needs unshare, and the right to mount a tmpfs'));
}

/** Moves the home to a small tmpfs that only its own commands see. */
export async function moveToSmallDisk(home: Home) {
  const earlier = tempDir();
  cpSync(home.dir, earlier, { recursive: true });
  const keeper = spawn('unshare', [...way.unshare, 'sh', '-c', `${MOUNT} && echo && exec cat`, home.dir]);
  onTestFinished(() => void keeper.kill());
  await once(keeper.stdout, 'data');
  home.launcher = ['nsenter', '--target', String(keeper.pid), ...way.enter];

  const dir = `/proc/${keeper.pid}/root${home.dir}`;
  spawnSync('cp', ['-a', `${earlier}/.`, dir]);
  const ballast = join(dir, 'ballast');
  return {
    /** The home, as the test can reach it. */
    dir,
    fill() {
      try {
        appendFileSync(ballast, Buffer.alloc(16 * 2 ** 20));
      } catch (error) {
        if (codeOf(error) !== 'ENOSPC') throw error;
      }
    },
    makeRoom: () => rmSync(ballast),
  };
}
