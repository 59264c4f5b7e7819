import { existsSync, mkdirSync, renameSync, rmSync, statfsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tryLock } from '@claw/core/lib/system';
import {
  bytesIn,
  commitsIn,
  copyDatabase,
  DATABASE_NAME,
  type DatabaseFiles,
  markDamaged,
  openToRead,
  sizeOf,
  snapshotName,
  snapshotsOf,
} from '@claw/core/lib/database';
import { findFaults, readableDatabases } from './check.ts';

/** @limit How many snapshots of the database are kept. */
const MAX_SNAPSHOTS = 3;
const MIB = 2 ** 20;
/** A snapshot never takes the disk below this. */
export const MIN_FREE_MIB = 200;

export function freeMiB(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return Math.floor((bavail * bsize) / MIB);
}

export function hasRoomForSnapshot({ state }: DatabaseFiles): boolean {
  return freeMiB(state) - bytesIn(state) / MIB >= MIN_FREE_MIB;
}

/**
 * Checks every database, and copies them all if none is damaged, so that a bad copy never pushes out a good one.
 * Returns the faults, or else the new folder. Another process may be writing meanwhile.
 */
export function takeSnapshot(files: DatabaseFiles, keptMiB: number): { faults: string[]; dir?: string } {
  const unlock = tryLock(join(files.snapshots, 'lock'));
  if (!unlock) throw new Error('Another process is taking a snapshot now.');
  const draft = join(files.snapshots, 'draft');
  try {
    const found = findFaults(files, 'thorough');
    const faults = found.map(({ problem }) => problem);
    if (faults.length > 0) markDamaged(files, faults.join(' '));
    else rmSync(files.damaged, { force: true });
    if (found.some(({ name }) => name === DATABASE_NAME || sizeOf(join(files.state, name))))
      return { faults };

    rmSync(draft, { recursive: true, force: true });
    if (!hasRoomForSnapshot(files)) throw new Error('The disk has no room for a snapshot of the database.');
    const dir = join(files.snapshots, snapshotName(copyAll(files.state, draft)));
    renameSync(draft, dir);
    removeOldSnapshots(files, keptMiB);
    return { faults, dir };
  } finally {
    if (existsSync(draft)) rmSync(draft, { recursive: true });
    unlock();
  }
}

/** Returns how many commits the copy of the home's database has. */
function copyAll(state: string, to: string): number {
  for (const name of readableDatabases(state)) {
    mkdirSync(dirname(join(to, name)), { recursive: true, mode: 0o700 });
    using source = openToRead(join(state, name));
    copyDatabase(source, join(to, name));
  }
  using copy = openToRead(join(to, DATABASE_NAME));
  return commitsIn(copy);
}

/** The newest stays, whatever its size. */
function removeOldSnapshots(files: DatabaseFiles, keptMiB: number): void {
  let totalMiB = 0;
  for (const [index, { dir }] of snapshotsOf(files).entries()) {
    totalMiB += bytesIn(dir) / MIB;
    if (index >= MAX_SNAPSHOTS || (index > 0 && totalMiB > keptMiB)) rmSync(dir, { recursive: true });
  }
}
