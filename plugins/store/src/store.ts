import { closeSync, openSync, rmSync } from 'node:fs';
import { DatabaseSync, type StatementSync } from 'node:sqlite';
import type { SqlValue, Store } from '@claw/core';
import { DISK_FULL, isDiskFull } from '@claw/core/lib';

const SET_UP = `
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  CREATE TABLE IF NOT EXISTS versions (owner TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT;
  CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
`;

interface Batched {
  run(): void;
  reject(error: unknown): void;
}

export class SqliteStore implements Store {
  readonly #file: string;
  readonly #restoredAt?: string;
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  readonly #afterCommit: (() => void)[] = [];
  readonly #batched: Batched[] = [];

  /** `restoredAt` is when a backup was last restored, if ever. */
  constructor(file: string, restoredAt?: string) {
    this.#file = file;
    this.#restoredAt = restoredAt;
    createPrivate(file);
    this.#db = new DatabaseSync(file, { timeout: 5000 });
    try {
      this.#db.exec(SET_UP);
    } catch (error) {
      this.#db.close();
      throw error;
    }
  }

  migrate(owner: string, steps: readonly string[]): void {
    const row = this.get<{ version: number }>('SELECT version FROM versions WHERE owner = ?', owner);
    const stored = row?.version ?? 0;
    if (stored === steps.length) return;
    if (stored > steps.length) {
      throw new Error(
        `${this.#file} holds format ${stored} of the ${owner} tables, and this version reads up to ${steps.length}. Update it`,
      );
    }
    if (stored > 0) this.#backUp(`${this.#file}.before-${owner.replaceAll(/\W/g, '-')}-${steps.length}`);
    this.transaction(() => {
      for (const step of steps.slice(stored)) this.#db.exec(step);
      this.run('INSERT OR REPLACE INTO versions VALUES (?, ?)', owner, steps.length);
    });
  }

  onRestore(owner: string, work: () => void): void {
    if (this.#restoredAt) this.onChange(`restore seen by ${owner}`, this.#restoredAt, work);
  }

  /** Keeps `value` under `name`, and runs `work` in the same transaction, unless it is kept already. */
  onChange(name: string, value: string, work: (before: string | undefined) => void): void {
    const before = this.get<{ value: string }>('SELECT value FROM marks WHERE name = ?', name)?.value;
    if (before === value) return;
    this.transaction(() => {
      work(before);
      this.run('INSERT OR REPLACE INTO marks VALUES (?, ?)', name, value);
    });
  }

  run(sql: string, ...values: SqlValue[]): { changes: number; id: number } {
    try {
      const { changes, lastInsertRowid } = this.#prepare(sql).run(...values);
      return { changes: Number(changes), id: Number(lastInsertRowid) };
    } catch (error) {
      throw isDiskFull(error) ? new Error(DISK_FULL, { cause: error }) : error;
    }
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#prepare(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  iterate<Row>(sql: string, ...values: SqlValue[]): Iterable<Row> {
    return this.#prepare(sql).iterate(...values) as Iterable<Row>;
  }

  transaction<Result>(work: () => Result): Result {
    const earlierEffects = this.#afterCommit.length;
    let result: Result;
    this.run('SAVEPOINT work');
    try {
      result = work();
      if (result instanceof Promise) throw new TypeError('The work of a transaction must be synchronous.');
      this.run('RELEASE work');
    } catch (error) {
      this.#afterCommit.length = earlierEffects;
      // After some errors, such as a full disk, SQLite has rolled back already.
      if (this.#db.isTransaction) this.#db.exec('ROLLBACK TO work; RELEASE work');
      throw error;
    }
    if (!this.#db.isTransaction) for (const effect of this.#afterCommit.splice(0)) effect();
    return result;
  }

  batch<Result>(work: () => Result): Promise<Result> {
    const { promise, resolve, reject } = Promise.withResolvers<Result>();
    const run = (): void => {
      const result = this.transaction(work);
      this.afterCommit(() => resolve(result));
    };
    if (this.#batched.push({ run, reject }) === 1) setImmediate(() => this.#commitBatch());
    return promise;
  }

  afterCommit(effect: () => void): void {
    if (this.#db.isTransaction) this.#afterCommit.push(effect);
    else effect();
  }

  close(): void {
    this.#commitBatch();
    this.#db.close();
  }

  #commitBatch(): void {
    const batched = this.#batched.splice(0);
    const attempt = (each: Batched): void => {
      try {
        each.run();
      } catch (error) {
        if (!this.#db.isTransaction) throw error;
        each.reject(error);
      }
    };
    try {
      if (batched.length > 0) this.transaction(() => batched.forEach(attempt));
    } catch (error) {
      for (const each of batched) each.reject(error);
    }
  }

  #prepare(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #backUp(file: string): void {
    rmSync(file, { force: true });
    createPrivate(file);
    this.run('VACUUM INTO ?', file);
  }
}

/** SQLite would create the file readable by everyone. Its journal files copy this mode. */
function createPrivate(file: string): void {
  closeSync(openSync(file, 'a', 0o600));
}
