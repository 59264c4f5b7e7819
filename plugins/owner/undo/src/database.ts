import { closeSync, existsSync, fsyncSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { setImmediate as nextTick } from 'node:timers/promises';
import { isDamage, openCache, removeCache } from '@claw/core/lib/database';

const FILE = 'undo.v1.sqlite';
const MAX_BLOCKING_MS = 20;

const SCHEMA = `
  PRAGMA auto_vacuum = INCREMENTAL;
  VACUUM;
  BEGIN;
  CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE contents (key TEXT NOT NULL UNIQUE, bytes BLOB NOT NULL) STRICT;
  -- What was last seen at each path. While the stamp is the same, the file is not read again.
  CREATE TABLE files (
    folder TEXT NOT NULL, name TEXT NOT NULL, stamp TEXT NOT NULL, content TEXT NOT NULL, version TEXT NOT NULL,
    PRIMARY KEY (folder, name)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX files_by_content ON files (content);
  CREATE TABLE stand_ins (inode TEXT PRIMARY KEY, identity TEXT NOT NULL, day INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE roots (
    path TEXT PRIMARY KEY, day INTEGER NOT NULL, measured TEXT, problem TEXT, accepted INTEGER NOT NULL DEFAULT 0
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE unlocked (path TEXT PRIMARY KEY, mode INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, author TEXT NOT NULL, at INTEGER NOT NULL, day INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'done', changed_order INTEGER NOT NULL DEFAULT 0, undone_order INTEGER,
    routine INTEGER NOT NULL DEFAULT 1, blurred INTEGER NOT NULL DEFAULT 0, untold INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX changes_by_task ON changes (author ->> 'task');
  CREATE INDEX changes_in_order ON changes (changed_order);
  CREATE INDEX changes_untold ON changes (author ->> 'speaker') WHERE untold;
  CREATE TABLE entries (
    change INTEGER NOT NULL, path TEXT NOT NULL, before TEXT, after TEXT, doubt TEXT,
    alike INTEGER NOT NULL, untold INTEGER NOT NULL, PRIMARY KEY (change, path)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX entries_by_before ON entries (before ->> 'content');
  CREATE INDEX entries_by_after ON entries (after ->> 'content');
  PRAGMA user_version = 1;
  COMMIT;`;

/** The records and the copies that they name are in one file, so neither is ever without the other. */
export class UndoDatabase {
  readonly #file: string;
  readonly #sqlite: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  #yieldedAt = 0;

  constructor(folder: string) {
    this.#file = join(folder, FILE);
    try {
      this.#sqlite = this.#open();
    } catch (error) {
      if (!isDamage(error)) throw error;
      removeCache(this.#file);
      this.#sqlite = this.#open();
    }
  }

  run(sql: string, ...values: SQLInputValue[]): { changes: number; id: number } {
    const { changes, lastInsertRowid } = this.#prepare(sql).run(...values);
    return { changes: Number(changes), id: Number(lastInsertRowid) };
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#prepare(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  fact<Value>(name: string): Value | undefined {
    const row = this.get<{ value: string }>('SELECT value FROM facts WHERE name = ?', name);
    return row && JSON.parse(row.value);
  }

  setFact(name: string, value: unknown): void {
    this.run('INSERT OR REPLACE INTO facts VALUES (?, ?)', name, JSON.stringify(value));
  }

  /** Runs `work` in a transaction, which `pace` and `commit` divide. Only one may run at a time. */
  async transaction<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    this.#sqlite.exec('BEGIN');
    this.#yieldedAt = performance.now();
    try {
      const result = await work();
      this.#sqlite.exec('COMMIT');
      return result;
    } finally {
      if (this.#sqlite.isTransaction) this.#sqlite.exec('ROLLBACK');
    }
  }

  /** What has been written so far survives the death of the process. */
  commit(): void {
    this.#sqlite.exec('COMMIT; BEGIN');
  }

  /** What has been written so far survives a loss of power. */
  flush(): void {
    this.commit();
    using stack = new DisposableStack();
    fsyncSync(stack.adopt(openSync(`${this.#file}-wal`, 'r'), closeSync));
  }

  /** Lets the rest of claw run now and then. Await it wherever the records agree with each other. */
  async pace(): Promise<void> {
    if (performance.now() - this.#yieldedAt < MAX_BLOCKING_MS) return;
    this.commit();
    await nextTick();
    this.#yieldedAt = performance.now();
  }

  bytesInUse(): number {
    const sql = `SELECT (page_count - freelist_count) * page_size AS bytes
                 FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
    return this.get<{ bytes: number }>(sql)!.bytes;
  }

  /** Gives the room of what was deleted back to the disk. */
  async shrink(): Promise<void> {
    while (this.get<{ freelist_count: number }>('PRAGMA freelist_count')!.freelist_count > 0) {
      this.#sqlite.exec('PRAGMA incremental_vacuum(500)');
      await this.pace();
    }
    this.#sqlite.exec('COMMIT; PRAGMA wal_checkpoint(TRUNCATE); BEGIN');
  }

  /** False once someone has emptied the cache. */
  exists(): boolean {
    return existsSync(this.#file);
  }

  close(): void {
    this.#sqlite.close();
  }

  remove(): void {
    removeCache(this.#file);
  }

  #open(): DatabaseSync {
    const sqlite = openCache(this.#file, 'PRAGMA journal_size_limit = 8388608');
    try {
      if (!sqlite.prepare('PRAGMA user_version').get()!.user_version) sqlite.exec(SCHEMA);
      return sqlite;
    } catch (error) {
      sqlite.close();
      throw error;
    }
  }

  #prepare(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
