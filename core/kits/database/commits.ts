// SQLite cannot tell a database from an earlier state of it, so commits are counted, both inside it and beside it.
import { closeSync, constants, openSync, writeSync } from 'node:fs';
import type { DatabaseSync } from 'node:sqlite';
import { readText } from '../../lib/files.ts';
import { type DatabaseFiles, snapshotsOf } from './files.ts';

const FORMAT = 1;
const LINE = new RegExp(`^format ${FORMAT}, restored (\\S+), commits (\\d+) *\n`);
/** Every line is as long as the last, so one write replaces it. */
const LINE_LENGTH = 80;

export const SET_COMMITS = `INSERT INTO marks VALUES ('commits', ?) ON CONFLICT DO UPDATE SET value = excluded.value`;

/** A database that has never been counted has 0. */
export function commitsIn(database: DatabaseSync): number {
  if (!database.prepare(`SELECT 1 FROM sqlite_schema WHERE name = 'marks'`).get()) return 0;
  return Number(database.prepare(`SELECT value FROM marks WHERE name = 'commits'`).get()?.value ?? 0);
}

/** The least that the database must have. A count that is torn, or from before the last restore, says nothing. */
export function expectedCommits(files: DatabaseFiles): number {
  const [, restored, commits] = LINE.exec(readText(files.commitCount) ?? '') ?? [];
  const counted = restored === lastRestore(files) ? Number(commits) : 0;
  return Math.max(counted, snapshotsOf(files)[0]?.commits ?? 0);
}

/** Keeps the count beside the database. It is never synced: one that lags after a power cut does no harm. */
export class CommitCount {
  readonly #file: string;
  readonly #restored: string;
  #fd?: number;

  constructor(files: DatabaseFiles) {
    this.#file = files.commitCount;
    this.#restored = lastRestore(files);
  }

  /** Call it only once that many are on disk. */
  write(commits: number): void {
    const line = `format ${FORMAT}, restored ${this.#restored}, commits ${commits}`;
    try {
      this.#fd ??= openSync(this.#file, constants.O_WRONLY | constants.O_CREAT, 0o600);
      writeSync(this.#fd, `${line.padEnd(LINE_LENGTH)}\n`, 0);
    } catch {
      // The commit stands, as on a disk that it has just filled.
    }
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }
}

function lastRestore({ restored }: DatabaseFiles): string {
  return readText(restored)?.trim() || 'never';
}
