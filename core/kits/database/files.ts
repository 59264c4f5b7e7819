import { closeSync, fsyncSync, globSync, openSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { unlessMissing } from '../../lib/errors.ts';

export const DATABASE_NAME = 'claw.sqlite';
/** What follows a database's name in the name of each of its files. */
export const DATABASE_SUFFIXES = ['', '-wal', '-shm'];

export interface DatabaseFiles {
  state: string;
  database: string;
  /** How many commits the database has had. It is written after each one, so the database never has fewer. */
  commitCount: string;
  /** Exists while the database is known to be damaged. */
  damaged: string;
  /** When a backup or a snapshot was last restored. */
  restored: string;
  snapshots: string;
}

/** A folder of checked copies, each under the path that its database has in `state`. */
export interface Snapshot {
  dir: string;
  commits: number;
  madeAt: number;
}

export function databaseFiles(home: string): DatabaseFiles {
  const state = join(home, 'state');
  return {
    state,
    database: join(state, DATABASE_NAME),
    commitCount: join(state, 'commit-count'),
    damaged: join(state, 'damaged'),
    restored: join(state, 'restored'),
    snapshots: join(state, 'snapshots'),
  };
}

export function snapshotName(commits: number): string {
  return `commit-${commits}-at-${Date.now()}`;
}

/** Newest first. They are ordered by their commits, which a wrong clock cannot upset. */
export function snapshotsOf({ snapshots }: DatabaseFiles): Snapshot[] {
  return (unlessMissing(() => readdirSync(snapshots)) ?? [])
    .flatMap((name) => {
      const [, commits, madeAt] = /^commit-(\d+)-at-(\d+)$/.exec(name) ?? [];
      return madeAt ? { dir: join(snapshots, name), commits: Number(commits), madeAt: Number(madeAt) } : [];
    })
    .toSorted((one, other) => other.commits - one.commits || other.madeAt - one.madeAt);
}

/** The home's own, and those that plugins keep beside their caches and secrets, as Eyes does its journal. */
export function databasesIn(state: string): string[] {
  const found = globSync([DATABASE_NAME, 'plugins/*/*.sqlite'], { cwd: state });
  return found.filter((name) => sizeOf(join(state, name)));
}

/** The size of them all. */
export function bytesIn(state: string): number {
  return databasesIn(state).reduce((sum, name) => sum + (sizeOf(join(state, name)) ?? 0), 0);
}

/** Nothing for a file that is missing. */
export function sizeOf(file: string): number | undefined {
  return statSync(file, { throwIfNoEntry: false })?.size;
}

/** Closing it leaves the write-ahead log as it is, with whatever lies past a damaged part. */
export function openToRead(file: string, waitMs = 30_000): DatabaseSync {
  return new (process.getBuiltinModule('node:sqlite').DatabaseSync)(file, {
    readOnly: true,
    timeout: waitMs,
  });
}

/** Writes one moment of an open database to a private file, and syncs it. A failure leaves no file. */
export function copyDatabase(database: DatabaseSync, to: string): void {
  const fd = openSync(to, 'w', 0o600);
  try {
    database.prepare('VACUUM INTO ?').run(to);
    fsyncSync(fd);
  } catch (error) {
    rmSync(to, { force: true });
    throw error;
  } finally {
    closeSync(fd);
  }
}
