import type { Migration, SqlValue, Store } from '@claw/core';
import { DISK_FULL, isDiskFull, messageOf, readText } from '@claw/core/lib';
import { type DatabaseFiles, describeDamage, isDamage, REPAIR_ADVICE } from '@claw/core/lib/database';
import { Connection } from './connection.ts';
import { HomePaths } from './home-paths.ts';
import { copyBefore } from './migration-copies.ts';

/** The statements that change rows. Some others, such as VACUUM, may not run in a transaction. */
const WRITES = /^\s*(INSERT|UPDATE|DELETE|REPLACE|WITH)\b/i;

/** The mark of where the home was when its paths were last stored in full. Tables migrate at different times. */
const ABSOLUTE_HOME = 'home of absolute paths';

export interface StoreFailureHandlers {
  /** A statement met a damaged page. */
  damaged(fault: string): void;
  effectFailed(error: unknown): void;
}

interface Batched {
  run(): void;
  reject(error: unknown): void;
}

export class SqliteStore implements Store {
  readonly #files: DatabaseFiles;
  readonly #failureHandlers: StoreFailureHandlers;
  /** When a backup or a snapshot was last restored, if ever. */
  readonly #restoredAt?: string;
  readonly #afterCommit: (() => void)[] = [];
  readonly #batched: Batched[] = [];
  readonly #paths: HomePaths;
  #connection: Connection;

  constructor(home: string, files: DatabaseFiles, failureHandlers: StoreFailureHandlers) {
    this.#paths = new HomePaths(home);
    this.#files = files;
    this.#failureHandlers = failureHandlers;
    this.#restoredAt = readText(files.restored);
    this.#connection = new Connection(files);
    this.#addFunctions();
  }

  migrate(owner: string, steps: readonly Migration[]): void {
    const row = this.get<{ version: number }>('SELECT version FROM versions WHERE owner = ?', owner);
    const stored = row?.version ?? 0;
    if (stored === steps.length) return;
    if (stored > steps.length) {
      throw new Error(
        `${this.#files.database} holds format ${stored} of the ${owner} tables, and this version reads up to ${steps.length}. ` +
          'A newer one wrote it, so update claw or that plugin, or restore an earlier backup',
      );
    }
    const migration = { owner, from: stored, to: steps.length };
    if (stored > 0) this.#explaining(() => copyBefore(migration, this.#connection.db, this.#files));
    this.transaction(() => {
      for (const step of steps.slice(stored))
        this.#explaining(typeof step === 'string' ? () => this.#connection.db.exec(step) : step);
      this.run('INSERT OR REPLACE INTO versions VALUES (?, ?)', owner, steps.length);
    });
  }

  onRestore(owner: string, work: () => void): void {
    if (this.#restoredAt) this.#onChange(`restore seen by ${owner}`, this.#restoredAt, work);
  }

  onMove(owner: string, work: (from: string, to: string) => void): void {
    const [first, home] = [this.#mark('first home'), this.#mark('home')!];
    if (first === undefined) return;
    this.#onChange(`home seen by ${owner}`, home, (before = first) => before !== home && work(before, home));
  }

  /** Records where the home is, for `onMove` and for the migrations that make paths relative. */
  settleIn(home: string): void {
    const keep = 'INSERT OR IGNORE INTO marks VALUES (?, ?)';
    this.transaction(() => {
      this.run(keep, ABSOLUTE_HOME, this.#mark('home') ?? home);
      this.#onChange('home', home, (before) => before !== undefined && this.run(keep, 'first home', before));
    });
  }

  toJson(value: unknown): string {
    return this.#paths.makeRelative(JSON.stringify(value));
  }

  fromJson<Value>(json: string): Value {
    return JSON.parse(this.#paths.makeAbsolute(json));
  }

  run(sql: string, ...values: SqlValue[]): { changes: number; id: number } {
    if (!this.#isInTransaction() && WRITES.test(sql)) return this.transaction(() => this.run(sql, ...values));
    const { changes, lastInsertRowid } = this.#explaining(() => this.#connection.prepare(sql).run(...values));
    return { changes: Number(changes), id: Number(lastInsertRowid) };
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    if (!this.#isInTransaction() && WRITES.test(sql)) return this.transaction(() => this.get(sql, ...values));
    return this.#explaining(() => this.#connection.prepare(sql).get(...values) as Row | undefined);
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    if (!this.#isInTransaction() && WRITES.test(sql)) return this.transaction(() => this.all(sql, ...values));
    return this.#explaining(() => this.#connection.prepare(sql).all(...values) as Row[]);
  }

  *iterate<Row>(sql: string, ...values: SqlValue[]): Iterable<Row> {
    try {
      yield* this.#connection.prepare(sql).iterate(...values) as Iterable<Row>;
    } catch (error) {
      throw this.#explained(error);
    }
  }

  transaction<Result>(work: () => Result): Result {
    const earlierEffects = this.#afterCommit.length;
    const connection = this.#connection;
    const changesBefore = this.#isInTransaction() ? undefined : connection.changes();
    const release = (): void => void connection.prepare('RELEASE work').run();
    let result: Result;
    this.run('SAVEPOINT work');
    try {
      result = work();
      if (result instanceof Promise) throw new TypeError('The work of a transaction must be synchronous.');
      const commitsChanges = changesBefore !== undefined && connection.changes() > changesBefore;
      this.#explaining(commitsChanges ? () => connection.counted(release) : release);
    } catch (error) {
      this.#afterCommit.length = earlierEffects;
      // After some errors, such as a full disk, SQLite has rolled back already.
      if (this.#isInTransaction())
        connection.db.exec(changesBefore === undefined ? 'ROLLBACK TO work; RELEASE work' : 'ROLLBACK');
      throw error;
    }
    if (!this.#isInTransaction()) for (const effect of this.#afterCommit.splice(0)) this.afterCommit(effect);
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
    if (this.#isInTransaction()) return void this.#afterCommit.push(effect);
    try {
      effect();
    } catch (error) {
      this.#failureHandlers.effectFailed(error);
    }
  }

  /**
   * If the files were deleted or replaced, the open connection still has everything, so this writes it back.
   * `aside` is where the file that was found in its place is kept.
   */
  rescue(): { aside?: string } | undefined {
    if (!this.#connection.db.isOpen || !this.#connection.isAdrift()) return undefined;
    const aside = this.#explaining(() => this.#connection.moveBack());
    this.#connection = new Connection(this.#files);
    this.#addFunctions();
    return { aside };
  }

  close(): void {
    this.#commitBatch();
    try {
      this.rescue();
    } finally {
      this.#connection.close();
    }
  }

  #addFunctions(): void {
    let former: HomePaths | undefined;
    this.#connection.db.function('relative_paths', (stored) => {
      if (typeof stored !== 'string') return stored;
      former ??= new HomePaths(this.#mark(ABSOLUTE_HOME)!);
      return former.makeRelative(stored.startsWith('/') ? JSON.stringify(stored) : stored);
    });
  }

  #commitBatch(): void {
    const batched = this.#batched.splice(0);
    const attempt = (each: Batched): void => {
      try {
        each.run();
      } catch (error) {
        if (!this.#isInTransaction()) throw error;
        each.reject(error);
      }
    };
    try {
      if (batched.length > 0) this.transaction(() => batched.forEach(attempt));
    } catch (error) {
      for (const each of batched) each.reject(error);
    }
  }

  /** Keeps `value` under `name`, and runs `work` in the same transaction, unless it is kept already. */
  #onChange(name: string, value: string, work: (before: string | undefined) => void): void {
    const before = this.#mark(name);
    if (before === value) return;
    this.transaction(() => {
      work(before);
      this.run('INSERT OR REPLACE INTO marks VALUES (?, ?)', name, value);
    });
  }

  #mark(name: string): string | undefined {
    return this.get<{ value: string }>('SELECT value FROM marks WHERE name = ?', name)?.value;
  }

  #isInTransaction(): boolean {
    return this.#connection.db.isTransaction;
  }

  #explaining<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw this.#explained(error);
    }
  }

  #explained(error: unknown): unknown {
    if (isDiskFull(error)) return new Error(DISK_FULL, { cause: error });
    if (!isDamage(error)) return error;
    const fault = describeDamage(this.#files.database, messageOf(error));
    this.#failureHandlers.damaged(fault);
    return new Error(`${fault} ${REPAIR_ADVICE}`, { cause: error });
  }
}
