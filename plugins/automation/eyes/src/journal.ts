import { closeSync, openSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import type { SqlValue } from '@claw/core';
import type { Sight, Watch, WatchEvent } from './types.ts';

const TABLES = `
  CREATE TABLE IF NOT EXISTS watches (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, watch TEXT NOT NULL) STRICT;
  -- The daemon's work. An id is never used again, so a look that a pause overtook commits nothing.
  CREATE TABLE IF NOT EXISTS cursors (
    id INTEGER PRIMARY KEY AUTOINCREMENT, watch TEXT NOT NULL REFERENCES watches ON DELETE CASCADE,
    detector TEXT NOT NULL, failures INTEGER NOT NULL DEFAULT 0, problem TEXT, failing_since INTEGER,
    state TEXT NOT NULL
  ) STRICT;
  -- "input" is the id of the inbox's input that carries it, fixed before the inbox is told.
  CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY AUTOINCREMENT, watch TEXT NOT NULL REFERENCES watches ON DELETE CASCADE,
    handler TEXT NOT NULL, event TEXT NOT NULL, input TEXT, delivered INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX IF NOT EXISTS events_by_watch ON events (watch, delivered, id);`;
const STEPS = [TABLES, 'ALTER TABLE cursors ADD COLUMN stale INTEGER NOT NULL DEFAULT 0'];

export const INPUT_PREFIX = 'eyes:';

const KEPT_EVENTS = 200;
const BATCH_EVENTS = 200;
const BATCH_CHARACTERS = 20_000;

export interface Cursor {
  id: number;
  watch: string;
  detector: string;
  /** In a row. */
  failures: number;
  problem: string | null;
  failingSince: number | null;
  /** 1 while it comes from a restored backup. Its next look reports nothing. */
  stale: number;
}

/** Events of one handler that go into one input. */
export interface Batch {
  input: string;
  handler: string;
  events: WatchEvent[];
}

interface EventRow {
  id: number;
  handler: string;
  event: string;
  input: string | null;
  delivered: number;
}

/** What the daemon and the holder of the home share. Both write to it. */
export class Journal {
  readonly #db: DatabaseSync;

  constructor(file: string) {
    closeSync(openSync(file, 'a', 0o600));
    this.#db = new DatabaseSync(file, { timeout: 5000 });
    this.#db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
    this.#transaction(() => {
      const version = this.#db.prepare('PRAGMA user_version').get()!.user_version as number;
      if (version > STEPS.length) throw new Error(`${file} was written by a newer claw. Update this one.`);
      if (version < STEPS.length)
        this.#db.exec(`${STEPS.slice(version).join(';')}; PRAGMA user_version = ${STEPS.length}`);
    });
  }

  close(): void {
    this.#db.close();
  }

  watches(): Watch[] {
    return this.#all<{ watch: string }>('SELECT watch FROM watches ORDER BY name').map((row) =>
      JSON.parse(row.watch),
    );
  }

  watch(id: string): Watch | undefined {
    const [row] = this.#all<{ watch: string }>('SELECT watch FROM watches WHERE id = ?', id);
    return row && JSON.parse(row.watch);
  }

  /** With `states`, by detector, these replace its cursors. */
  save(watch: Watch, states?: Map<string, unknown>): void {
    this.#transaction(() => {
      const sql =
        'INSERT INTO watches VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET watch = excluded.watch';
      this.#run(sql, watch.id, watch.definition.name, JSON.stringify(watch));
      if (states) this.#run('DELETE FROM cursors WHERE watch = ?', watch.id);
      for (const [detector, state] of states ?? []) {
        const insert = 'INSERT INTO cursors (watch, detector, state) VALUES (?, ?, ?)';
        this.#run(insert, watch.id, detector, JSON.stringify(state));
      }
    });
  }

  remove(watch: string): void {
    this.#run('DELETE FROM watches WHERE id = ?', watch);
  }

  cursors(): Cursor[] {
    return this.#all(
      'SELECT id, watch, detector, failures, problem, failing_since AS failingSince, stale FROM cursors',
    );
  }

  state(cursor: number): unknown {
    const [row] = this.#all<{ state: string }>('SELECT state FROM cursors WHERE id = ?', cursor);
    return row && JSON.parse(row.state);
  }

  /** Moves the cursor and stores the events for each of their handlers, or does neither. */
  advance(
    { id, watch }: Cursor,
    { state, events }: Sight,
    handlersOf: (event: WatchEvent) => string[],
  ): void {
    this.#transaction(() => {
      const stale = this.#all('SELECT 1 FROM cursors WHERE id = ? AND stale', id).length > 0;
      const move =
        'UPDATE cursors SET state = ?, stale = 0, failures = 0, problem = NULL, failing_since = NULL WHERE id = ?';
      if (this.#run(move, JSON.stringify(state ?? null), id) === 0) return;
      if (state === undefined) this.#run('DELETE FROM cursors WHERE id = ?', id);
      if (stale) return;
      for (const event of events) for (const handler of handlersOf(event)) this.#add(watch, handler, event);
    });
  }

  fail(cursor: number, problem: string): void {
    const changes = 'failures = failures + 1, problem = ?, failing_since = coalesce(failing_since, ?)';
    this.#run(`UPDATE cursors SET ${changes} WHERE id = ?`, problem, Date.now(), cursor);
  }

  /** How many of a watch's events are not delivered. */
  waiting(watch: string): number {
    const sql = 'SELECT count(*) AS count FROM events WHERE watch = ? AND delivered = 0';
    return this.#all<{ count: number }>(sql, watch)[0]!.count;
  }

  /** The oldest undelivered events. It returns the same batch until that is `delivered`, even after a crash. */
  claim(watch: string): Batch | undefined {
    return this.#transaction(() => {
      const sql = 'SELECT * FROM events WHERE watch = ? AND delivered = 0';
      const [first] = this.#all<EventRow>(`${sql} ORDER BY id LIMIT 1`, watch);
      if (!first) return undefined;

      const input = first.input ?? `${INPUT_PREFIX}${watch}.${first.id}`;
      const next = `${sql} AND handler = ? AND input IS ? ORDER BY id LIMIT ${BATCH_EVENTS}`;
      let size = 0;
      const rows = this.#all<EventRow>(next, watch, first.handler, first.input).filter(
        ({ event }, index) => (size += event.length) <= BATCH_CHARACTERS || index === 0,
      );
      for (const { id } of rows) this.#run('UPDATE events SET input = ? WHERE id = ?', input, id);
      return { input, handler: first.handler, events: rows.map(({ event }) => JSON.parse(event)) };
    });
  }

  delivered(watch: string, input: string): void {
    this.#transaction(() => {
      this.#run('UPDATE events SET delivered = 1 WHERE watch = ? AND input = ?', watch, input);
      const old = `SELECT id FROM events WHERE watch = ? AND delivered = 1 ORDER BY id DESC LIMIT -1 OFFSET ?`;
      this.#run(`DELETE FROM events WHERE id IN (${old})`, watch, KEPT_EVENTS);
    });
  }

  /** Gives up every event that waits, and all that has changed since each cursor's last look. */
  skipToNow(): void {
    this.#transaction(() =>
      this.#db.exec('DELETE FROM events WHERE delivered = 0; UPDATE cursors SET stale = 1'),
    );
  }

  /** Makes the paths in watches and events follow a home that has moved. */
  relocate(from: string, to: string): void {
    const follow = (_: string, value: unknown): unknown =>
      typeof value === 'string' && `${value}/`.startsWith(`${from}/`) ? to + value.slice(from.length) : value;
    this.#db.function('relocated', (json) => JSON.stringify(JSON.parse(json as string, follow)));
    this.#transaction(() =>
      this.#db.exec(
        'UPDATE watches SET watch = relocated(watch); UPDATE events SET event = relocated(event)',
      ),
    );
  }

  dropWaiting(watch: string): void {
    this.#run('DELETE FROM events WHERE watch = ? AND delivered = 0', watch);
  }

  /** Newest first. */
  events(watch: string): { handler: string; event: WatchEvent; input?: string }[] {
    const sql = 'SELECT * FROM events WHERE watch = ? ORDER BY id DESC LIMIT ?';
    return this.#all<EventRow>(sql, watch, KEPT_EVENTS).map(({ handler, event, input, delivered }) => ({
      handler,
      event: JSON.parse(event),
      input: delivered ? input! : undefined,
    }));
  }

  #add(watch: string, handler: string, event: WatchEvent): void {
    // A tick takes the place of one that still waits.
    if (event.type === 'schedule.due') {
      const earlier = `watch = ? AND delivered = 0 AND handler = ? AND input IS NULL AND event ->> 'detector' = ?`;
      this.#run(`DELETE FROM events WHERE ${earlier}`, watch, handler, event.detector as string);
    }
    this.#run(
      'INSERT INTO events (watch, handler, event) VALUES (?, ?, ?)',
      watch,
      handler,
      JSON.stringify(event),
    );
  }

  #transaction<Result>(work: () => Result): Result {
    this.#db.exec('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.#db.exec('COMMIT');
      return result;
    } finally {
      if (this.#db.isTransaction) this.#db.exec('ROLLBACK');
    }
  }

  #run(sql: string, ...values: SqlValue[]): number {
    return Number(this.#db.prepare(sql).run(...values).changes);
  }

  #all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#db.prepare(sql).all(...values) as Row[];
  }
}
