import { closeSync, existsSync, mkdirSync, openSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync, type StatementSync } from 'node:sqlite';
import {
  CommitCount,
  commitsIn,
  copyDatabase,
  DATABASE_SUFFIXES,
  type DatabaseFiles,
  SET_COMMITS,
  sizeOf,
} from '@claw/core/lib/database';

const SET_UP = `
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  CREATE TABLE IF NOT EXISTS versions (owner TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT;
  CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
`;

/** The open database, with the count of its commits. */
export class Connection {
  readonly db: DatabaseSync;
  readonly #files: DatabaseFiles;
  readonly #statements = new Map<string, StatementSync>();
  readonly #count: CommitCount;
  readonly #inodes: (bigint | undefined)[];
  #commits: number;

  constructor(files: DatabaseFiles) {
    this.#files = files;
    // SQLite would create the file readable by everyone. Its journal files copy this mode.
    closeSync(openSync(files.database, 'a', 0o600));
    this.db = new DatabaseSync(files.database, { timeout: 5000 });
    try {
      this.db.exec(SET_UP);
      this.#commits = commitsIn(this.db);
    } catch (error) {
      this.db.close();
      throw error;
    }
    this.#count = new CommitCount(files);
    this.#count.write(this.#commits);
    this.#inodes = this.#inodesNow();
  }

  prepare(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  /** How many rows it has written since it was opened. */
  changes(): number {
    return this.prepare('SELECT total_changes() AS changes').get()!.changes as number;
  }

  /** Counts the transaction that `commit` ends, as a part of it, so that the count costs no sync. */
  counted(commit: () => void): void {
    this.prepare(SET_COMMITS).run(String(this.#commits + 1));
    commit();
    this.#count.write(++this.#commits);
  }

  /** Whether its files were deleted, emptied or replaced, in a home that is still there. */
  isAdrift(): boolean {
    const { database, state } = this.#files;
    const isGone = this.#inodesNow().some((inode, index) => inode !== this.#inodes[index]);
    return (isGone || sizeOf(database) === 0) && existsSync(dirname(state));
  }

  /**
   * Writes all that it has to the database's place, and closes. It stays open if that cannot be written.
   * Returns where it has moved a file that someone else had put there.
   */
  moveBack(): string | undefined {
    const { database, state } = this.#files;
    const draft = `${database}.rescued`;
    mkdirSync(state, { recursive: true, mode: 0o700 });
    copyDatabase(this.db, draft);
    const isForeign = !!sizeOf(database) && this.#inodesNow()[0] !== this.#inodes[0];
    const aside = isForeign ? `${database}.found-${Date.now()}` : undefined;
    this.close();
    if (aside) renameSync(database, aside);
    for (const suffix of ['-wal', '-shm']) rmSync(database + suffix, { force: true });
    renameSync(draft, database);
    return aside;
  }

  close(): void {
    this.#count.close();
    if (this.db.isOpen) this.db.close();
  }

  #inodesNow(): (bigint | undefined)[] {
    return DATABASE_SUFFIXES.map(
      (suffix) => statSync(this.#files.database + suffix, { bigint: true, throwIfNoEntry: false })?.ino,
    );
  }
}
