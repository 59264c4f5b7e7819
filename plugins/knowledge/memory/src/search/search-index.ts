import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { setImmediate } from 'node:timers/promises';
import type { Passage } from '@claw/core';
import { openCache } from '@claw/core/lib/database';
import type { Period } from './dates.ts';
import { termsOf } from './terms.ts';

export const VERSION = 2;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, date TEXT, untrusted TEXT NOT NULL, lines INTEGER NOT NULL,
    text TEXT NOT NULL, terms TEXT NOT NULL
  ) STRICT;
  CREATE INDEX IF NOT EXISTS pages_by_path ON pages (path);
  CREATE INDEX IF NOT EXISTS pages_by_date ON pages (date, lines);
  CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (terms, content = pages, content_rowid = id, tokenize = ascii);
  CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab (words, row);
`;
const PAGE_CHARACTERS = 8000;
/** A long line is cut after a sentence, else after a word, else anywhere. */
const LINE = /.{1,600}$|.{200,600}(?:[.!?] |[。！？])|.{200,600} |.{1,600}/gsu;
/** The longest that indexing keeps other work waiting. */
const SLICE_MS = 20;
const DATED = 'SELECT pages.id FROM json_each(?) JOIN pages ON date BETWEEN value ->> 0 AND value ->> 1';

export type Source = Pick<Passage, 'path' | 'date'>;
export type Line = Pick<Passage, 'text' | 'untrusted'>;

/** Lines that follow each other in one source. */
export interface Page extends Source {
  lines: string[];
  /** Those of each line, with a space on both sides of each term. */
  terms: string[];
  /** Whether each line is untrusted. */
  untrusted: boolean[];
}

export interface Frequency {
  term: string;
  pages: number;
  uses: number;
}

type Row = { path: string; date: string | null; untrusted: string; text: string; terms: string };

/** The index of one audience, in a file of its own, so that no query can reach another's. */
export class SearchIndex {
  /** How far each source is indexed. */
  readonly marks: Map<string, string>;
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  #sliceEnd = 0;
  #lines?: number;

  constructor(file: string) {
    this.#db = openCache(file, SCHEMA);
    this.marks = new Map(
      this.#all<{ name: string; value: string }>('SELECT * FROM marks').map(({ name, value }) => [
        name,
        value,
      ]),
    );
  }

  close(): void {
    this.#db.close();
  }

  add({ path, date }: Source, given: Line[]): void {
    const lines = given.map(({ text }) => text);
    const untrusted = given.map((line) => (line.untrusted ? '1' : '0')).join('');
    const terms = lines.map((line) => ` ${termsOf(line).join(' ')} `).join('\n');
    const values = [path, date ?? null, untrusted, lines.length, lines.join('\n'), terms];
    const id = this.#write('INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?)', ...values);
    this.#write('INSERT INTO words (rowid, terms) VALUES (?, ?)', id, terms);
  }

  remove(path: string): void {
    this.#write(
      "INSERT INTO words (words, rowid, terms) SELECT 'delete', id, terms FROM pages WHERE path = ?",
      path,
    );
    this.#write('DELETE FROM pages WHERE path = ?', path);
    this.#write('DELETE FROM marks WHERE name = ?', path);
    this.marks.delete(path);
  }

  mark(name: string, value: string): void {
    this.#write('INSERT OR REPLACE INTO marks VALUES (?, ?)', name, value);
    this.marks.set(name, value);
  }

  /** Changes are kept from here on, and together. */
  commit(): void {
    if (this.#db.isTransaction) this.#db.exec('COMMIT');
  }

  /** Commits and lets other work run, if it has waited long enough. */
  async yieldIfDue(signal: AbortSignal): Promise<void> {
    if (performance.now() < this.#sliceEnd) return;
    this.commit();
    await setImmediate(undefined, { signal });
    this.#sliceEnd = performance.now() + SLICE_MS;
  }

  get lines(): number {
    return (this.#lines ??= this.#all<{ sum: number }>('SELECT total(lines) AS sum FROM pages')[0]!.sum);
  }

  /** Of the terms from `first` to `last`. */
  frequencies(first: string, last = first): Frequency[] {
    return this.#all(
      'SELECT term, doc AS pages, cnt AS uses FROM vocabulary WHERE term BETWEEN ? AND ?',
      first,
      last,
    );
  }

  /** The ids of the pages that hold any of the terms, best first by BM25. */
  matching(terms: string[], limit: number, periods?: Period[]): number[] {
    if (terms.length === 0) return [];
    const [within, values] = periods ? [`AND +rowid IN (${DATED})`, [JSON.stringify(periods)]] : ['', []];
    const sql = `SELECT rowid AS id FROM words WHERE words MATCH ? ${within} ORDER BY bm25(words), id DESC LIMIT ?`;
    return this.#ids(sql, terms.map((term) => `"${term}"`).join(' OR '), ...values, limit);
  }

  /** The ids of the newest pages in these periods. */
  dated(periods: Period[], limit: number): number[] {
    return this.#ids(`${DATED} ORDER BY date DESC LIMIT ?`, JSON.stringify(periods), limit);
  }

  /** The ids of all pages. Those without a date lead, since they hold the lasting notes. */
  newestFirst(): number[] {
    return this.#ids('SELECT id FROM pages ORDER BY date DESC NULLS FIRST');
  }

  page(id: number): Page {
    const { path, date, untrusted, text, terms } = this.#all<Row>('SELECT * FROM pages WHERE id = ?', id)[0]!;
    return {
      path,
      date: date ?? undefined,
      untrusted: Array.from(untrusted, (mark) => mark === '1'),
      lines: text.split('\n'),
      terms: terms.split('\n'),
    };
  }

  #ids(sql: string, ...values: SQLInputValue[]): number[] {
    return this.#all<{ id: number }>(sql, ...values).map(({ id }) => id);
  }

  #all<Result>(sql: string, ...values: SQLInputValue[]): Result[] {
    return this.#prepare(sql).all(...values) as Result[];
  }

  #write(sql: string, ...values: SQLInputValue[]): number {
    if (!this.#db.isTransaction) this.#db.exec('BEGIN');
    this.#lines = undefined;
    return Number(this.#prepare(sql).run(...values).lastInsertRowid);
  }

  #prepare(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

/** Packs one-line passages into pages. A new page begins where the source changes. */
export function* paginate(passages: Iterable<Passage>): Generator<[Source, Line[]]> {
  let page: [Source, Line[]] | undefined;
  let size = 0;
  for (const { text, untrusted, ...source } of passages) {
    for (const [line] of text.matchAll(LINE)) {
      if (!page || size + line.length > PAGE_CHARACTERS || !isSame(page[0], source)) {
        if (page) yield page;
        [page, size] = [[source, []], 0];
      }
      page[1].push({ text: line.trim(), untrusted });
      size += line.length;
    }
  }
  if (page) yield page;
}

function isSame(a: Source, b: Source): boolean {
  return a.path === b.path && a.date === b.date;
}
