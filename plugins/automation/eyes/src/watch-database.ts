import { closeSync, openSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import type { SqlValue } from '@claw/core';
import type { LookResult, Watch, WatchEvent } from './types.ts';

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
// A daemon that is still running on format 2 ends when it finds no table of cursors.
const CLOCKS_ARE_JOBS = `
  UPDATE watches SET watch = json_set(watch, '$.quiet', json('true'), '$.timers', json((
    SELECT json_group_object(detector, json_object('clock', state -> 'clock', 'dueAt', state -> 'dueAt'))
    FROM cursors WHERE cursors.watch = watches.id AND state -> 'clock' NOT NULL
  )));
  DELETE FROM cursors WHERE state -> 'clock' NOT NULL;
  ALTER TABLE cursors DROP COLUMN failures;
  ALTER TABLE cursors DROP COLUMN failing_since;
  ALTER TABLE cursors RENAME TO baselines`;
const STEPS = [TABLES, 'ALTER TABLE cursors ADD COLUMN stale INTEGER NOT NULL DEFAULT 0', CLOCKS_ARE_JOBS];

export const INPUT_PREFIX = 'eyes:';

const MAX_KEPT_EVENTS = 200;
/** @limit The events of a watch that the agent gets in one run. */
const MAX_BATCH_EVENTS = 200;
const MAX_BATCH_CHARS = 20_000;

/** What a detector's next look compares with. */
export interface Baseline {
  id: number;
  watch: string;
  detector: string;
  /** JSON. */
  state: string;
  /** Why the last look failed. */
  problem: string | null;
  /** 1 while it comes from a restored backup. Its next look reports nothing. */
  stale: number;
}

/** Events of one detector and one handler, which go into one run. */
export interface Batch {
  input: string;
  handler: string;
  events: WatchEvent[];
}

export interface RecordedEvent {
  handler: string;
  event: WatchEvent;
  /** The input of the run that has it. Nothing while it waits. */
  input?: string;
}

interface EventRow {
  id: number;
  handler: string;
  event: string;
  input: string | null;
  delivered: number;
}

/** The watches and what they have seen. It is not in the store, which the daemon may not open. */
export class WatchDatabase {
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
    const rows = this.#all<{ watch: string }>('SELECT watch FROM watches ORDER BY name');
    return rows.map((row) => JSON.parse(row.watch));
  }

  watch(by: 'id' | 'name', value: string): Watch | undefined {
    const [row] = this.#all<{ watch: string }>(`SELECT watch FROM watches WHERE ${by} = ?`, value);
    return row && JSON.parse(row.watch);
  }

  /** With `states`, by detector, these replace its baselines. */
  save(watch: Watch, states?: Map<string, unknown>): void {
    this.#transaction(() => {
      const sql =
        'INSERT INTO watches VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET watch = excluded.watch';
      this.#run(sql, watch.id, watch.definition.name, JSON.stringify(watch));
      if (states) this.#run('DELETE FROM baselines WHERE watch = ?', watch.id);
      for (const [detector, state] of states ?? []) {
        const insert = 'INSERT INTO baselines (watch, detector, state) VALUES (?, ?, ?)';
        this.#run(insert, watch.id, detector, JSON.stringify(state));
      }
    });
  }

  remove(watch: string): void {
    this.#run('DELETE FROM watches WHERE id = ?', watch);
  }

  baselines(): Omit<Baseline, 'state'>[] {
    return this.#all('SELECT id, watch, detector, problem, stale FROM baselines');
  }

  baseline(watch: string, detector: string): Baseline | undefined {
    return this.#all<Baseline>(
      'SELECT * FROM baselines WHERE watch = ? AND detector = ?',
      watch,
      detector,
    )[0];
  }

  /** Moves the baseline and records the events. It does neither if a pause or another look came first. */
  advance(watch: Watch, baseline: Baseline, { state, events }: LookResult): void {
    const next = JSON.stringify(state);
    if (next === baseline.state && !baseline.problem && !baseline.stale) return;
    this.#transaction(() => {
      const sql =
        'UPDATE baselines SET state = ?, stale = 0, problem = NULL WHERE id = ? AND state = ? AND stale = ?';
      const moved = this.#run(sql, next, baseline.id, baseline.state, baseline.stale) > 0;
      if (moved && !baseline.stale) this.#record(watch, baseline.detector, events);
    });
  }

  recordProblem({ id }: Baseline, problem: string): void {
    this.#run('UPDATE baselines SET problem = ? WHERE id = ?', problem, id);
  }

  countWaiting(watch: string): number {
    const sql = 'SELECT count(*) AS count FROM events WHERE watch = ? AND delivered = 0';
    return this.#all<{ count: number }>(sql, watch)[0]!.count;
  }

  /** The oldest events that wait. It returns the same batch until that is handed over, even after a crash. */
  claim(watch: string): Batch | undefined {
    const waiting = 'SELECT * FROM events WHERE watch = ? AND delivered = 0';
    const [first] = this.#all<EventRow>(`${waiting} ORDER BY id LIMIT 1`, watch);
    if (!first) return undefined;

    const input = first.input ?? `${INPUT_PREFIX}${watch}.${first.id}`;
    const sql = `${waiting} AND handler = ? AND input IS ? AND (input NOT NULL OR event ->> 'detector' = ?)
                 ORDER BY id LIMIT ${MAX_BATCH_EVENTS}`;
    const candidates = this.#all<EventRow>(
      sql,
      watch,
      first.handler,
      first.input,
      JSON.parse(first.event).detector,
    );
    let size = 0;
    const rows = candidates.filter(({ event }, index) => {
      size += event.length;
      return size <= MAX_BATCH_CHARS || index === 0;
    });
    this.#transaction(() => {
      for (const { id } of rows) this.#run('UPDATE events SET input = ? WHERE id = ?', input, id);
    });
    return { input, handler: first.handler, events: rows.map(({ event }) => JSON.parse(event)) };
  }

  markHandedOver(watch: string, input: string): void {
    this.#transaction(() => {
      this.#run('UPDATE events SET delivered = 1 WHERE watch = ? AND input = ?', watch, input);
      const old = `SELECT id FROM events WHERE watch = ? AND delivered = 1 ORDER BY id DESC LIMIT -1 OFFSET ?`;
      this.#run(`DELETE FROM events WHERE id IN (${old})`, watch, MAX_KEPT_EVENTS);
    });
  }

  dropWaiting(watch: string): void {
    this.#run('DELETE FROM events WHERE watch = ? AND delivered = 0', watch);
  }

  /** Newest first. */
  events(watch: string): RecordedEvent[] {
    const sql = 'SELECT * FROM events WHERE watch = ? ORDER BY id DESC LIMIT ?';
    return this.#all<EventRow>(sql, watch, MAX_KEPT_EVENTS).map(({ handler, event, input, delivered }) => ({
      handler,
      event: JSON.parse(event),
      input: delivered ? input! : undefined,
    }));
  }

  /** Gives up every event that waits, every tick that is overdue, and all that has changed since the last looks. */
  skipToNow(): void {
    this.#transaction(() => {
      this.#db.exec('DELETE FROM events WHERE delivered = 0; UPDATE baselines SET stale = 1');
      for (const watch of this.watches()) {
        for (const [detector, { clock, dueAt = Infinity }] of Object.entries(watch.timers ?? {})) {
          if (dueAt > Date.now()) continue;
          if ('at' in clock) delete watch.timers![detector];
          else watch.timers![detector] = { clock };
        }
        this.save(watch);
      }
    });
  }

  /** Makes the paths in watches and events follow a folder that has moved. */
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

  /** A watch that leads to an agent which is removed is paused. */
  renameAgent({ from, to, isRemoval }: { from: string; to: string; isRemoval: boolean }): void {
    for (const watch of this.watches()) {
      const uses = [watch.maker, ...watch.definition.handlers].filter((each) => each?.agent === from);
      for (const each of uses) each!.agent = to;
      if (uses.length === 0 || !isRemoval) this.save(watch);
      else this.save({ ...watch, paused: `The agent "${from}" was removed.` }, new Map());
    }
  }

  /** Each event is stored once for each handler that a route takes it to. */
  #record({ id, definition }: Watch, detector: string, events: WatchEvent[]): void {
    const observedAt = new Date().toISOString();
    const routes = definition.routes.filter((route) => route.detector === detector);
    for (const event of events) {
      const matching = routes.filter((route) => route.events?.includes(event.type) ?? true);
      const json = JSON.stringify({ ...event, detector, observedAt });
      for (const handler of new Set(matching.map((route) => route.handler)))
        this.#run('INSERT INTO events (watch, handler, event) VALUES (?, ?, ?)', id, handler, json);
    }
  }

  #transaction(work: () => void): void {
    if (this.#db.isTransaction) return work();
    this.#db.exec('BEGIN IMMEDIATE');
    try {
      work();
      this.#db.exec('COMMIT');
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
