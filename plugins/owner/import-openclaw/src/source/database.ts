import { constants, copyFileSync, existsSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync, type SQLInputValue } from 'node:sqlite';
import { messageOf, unlessMissing } from '@claw/core/lib';

const ATTEMPTS = 10;

/**
 * One of OpenClaw's SQLite files, read from a copy: SQLite writes beside a file even to read it. A missing
 * file or table has no rows.
 */
export class Database {
  readonly path: string;
  readonly #scratch: string;
  #copy?: DatabaseSync;

  constructor(path: string, scratch: string) {
    this.path = path;
    this.#scratch = scratch;
  }

  /** `rest` is the SQL that follows the table's name. */
  *rows<Row>(columns: string, table: string, rest = '', ...values: SQLInputValue[]): Generator<Row> {
    if (!existsSync(this.path)) return;
    try {
      this.#copy ??= new DatabaseSync(this.#snapshot());
      if (!this.#copy.prepare('SELECT 1 FROM sqlite_master WHERE name = ?').get(table)) return;
      yield* this.#copy
        .prepare(`SELECT ${columns} FROM ${table} ${rest}`)
        .iterate(...values) as Iterable<Row>;
    } catch (error) {
      throw new Error(`${this.path} cannot be read: ${messageOf(error)}.`, { cause: error });
    }
  }

  close(): void {
    this.#copy?.close();
  }

  /** The file and its log belong together only if neither changed meanwhile. */
  #snapshot(): string {
    const real = realpathSync(this.path);
    const copy = join(mkdtempSync(`${this.#scratch}/`), 'copy');
    const endings = ['', '-wal', '-journal'];
    const stamp = (): string =>
      endings
        .map((ending) => statSync(real + ending, { throwIfNoEntry: false }))
        .map((stats) => `${stats?.size} ${stats?.mtimeMs}`)
        .join();
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const before = stamp();
      for (const ending of endings) {
        rmSync(copy + ending, { force: true });
        unlessMissing(() => copyFileSync(real + ending, copy + ending, constants.COPYFILE_FICLONE));
      }
      if (stamp() === before) return copy;
    }
    throw new Error('it keeps changing. Stop OpenClaw with `openclaw gateway stop`, and import again');
  }
}
