// Hold the home's lock for these. Each returns the folder that has what it replaced.
import { chmodSync, copyFileSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { replaceFile } from '@claw/core/lib';
import {
  commitsIn,
  DATABASE_NAME,
  DATABASE_SUFFIXES,
  type DatabaseFiles,
  expectedCommits,
  SET_COMMITS,
  snapshotsOf,
} from '@claw/core/lib/database';
import { replacedName } from '../backup/format.ts';
import type { RecoveredDatabase } from './recover.ts';

/** More than were ever given out between a snapshot and its use. */
const SKIPPED_IDS = 1_000_000;

/** Should this be cut off, a second repair completes it. */
export function putInPlace(files: DatabaseFiles, recovered: RecoveredDatabase[]): string {
  const aside = join(dirname(files.state), replacedName());
  const expected = expectedCommits(files);
  for (const each of recovered) {
    prepare(each, expected);
    for (const path of filesOf(join(files.state, each.name))) copyFileSync(path, placeIn(aside, files, path));
  }
  if (recovered.some(({ isWhole }) => !isWhole)) markRestored(files);
  for (const { name, file } of recovered) {
    const database = join(files.state, name);
    for (const suffix of ['-wal', '-shm']) rmSync(database + suffix, { force: true });
    renameSync(file, database);
  }
  rmSync(files.damaged, { force: true });
  return aside;
}

/** Moves away the databases with these names, and all that says that they existed. */
export function setAside(files: DatabaseFiles, names: string[]): string {
  const aside = join(dirname(files.state), replacedName());
  const databases = names.flatMap((name) => filesOf(join(files.state, name)));
  const copies = snapshotsOf(files).flatMap(({ dir }) => names.map((name) => join(dir, name)));
  const marks = names.includes(DATABASE_NAME) ? [files.snapshots, files.commitCount] : copies;
  for (const path of [...databases, ...marks, files.damaged].filter(existsSync))
    renameSync(path, placeIn(aside, files, path));
  markRestored(files);
  return aside;
}

/** Has plugins give up what they find unfinished, since it may have been done in the time that is lost. */
function markRestored({ restored }: DatabaseFiles): void {
  replaceFile(restored, String(Date.now()));
}

function prepare({ name, file, isWhole }: RecoveredDatabase, expected: number): void {
  chmodSync(file, 0o600);
  using database = new DatabaseSync(file);
  // The count goes on from where it was, so that the snapshots stay in order.
  if (name === DATABASE_NAME)
    database.prepare(SET_COMMITS).run(String(Math.max(expected, commitsIn(database)) + 1));
  // Another database may remember the ids that are lost, as the inbox does those of Eyes' events.
  if (!isWhole && database.prepare(`SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_sequence'`).get())
    database.prepare('UPDATE sqlite_sequence SET seq = seq + CAST(? AS INTEGER)').run(SKIPPED_IDS);
}

function filesOf(database: string): string[] {
  return DATABASE_SUFFIXES.map((suffix) => database + suffix).filter(existsSync);
}

function placeIn(aside: string, { state }: DatabaseFiles, path: string): string {
  const place = join(aside, 'state', relative(state, path));
  mkdirSync(dirname(place), { recursive: true, mode: 0o700 });
  return place;
}
