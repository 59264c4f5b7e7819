import type { Store, Usage } from '@claw/core';
import type { DailyCap } from './settings.ts';

const MIGRATIONS = [
  `-- "guest" names the chat whose cap the row counts against, and is empty for everyone else.
   CREATE TABLE spending (
     day TEXT NOT NULL, guest TEXT NOT NULL, origin TEXT NOT NULL, agent TEXT NOT NULL, model TEXT NOT NULL,
     calls INTEGER NOT NULL, input INTEGER NOT NULL, cached INTEGER NOT NULL, output INTEGER NOT NULL, cost REAL,
     PRIMARY KEY (day, guest, origin, agent, model)
   ) STRICT, WITHOUT ROWID;`,
  `-- "day" is that of the task's last call.
   CREATE TABLE spending_tasks (
     task TEXT PRIMARY KEY, day TEXT NOT NULL, calls INTEGER NOT NULL, tokens REAL NOT NULL, refusal TEXT
   ) STRICT, WITHOUT ROWID;
   -- What the owner has added to a cap for one day.
   CREATE TABLE spending_extras (
     day TEXT NOT NULL, cap TEXT NOT NULL, amount REAL NOT NULL, PRIMARY KEY (day, cap)
   ) STRICT, WITHOUT ROWID;`,
];

/** A cached token counts as this much of another, which is about what it costs. */
const CACHED_WEIGHT = 0.1;

export const GROUPINGS = ['day', 'agent', 'model', 'origin'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export type Payer = Record<'day' | 'guest' | 'origin' | 'agent', string>;
export type Total = Partial<Record<Grouping, string>> & Usage & { calls: number; cost: number | null };

export function describeCost(dollars: number): string {
  return `$${dollars.toFixed(dollars < 1 ? 4 : 2)}`;
}

export function describeTokens(tokens: number): string {
  return `${Math.round(tokens).toLocaleString('en-US')} tokens`;
}

/** What a call counts toward the caps. */
export function countedTokens({ input, cached, output }: Usage): number {
  return input - cached + cached * CACHED_WEIGHT + output;
}

/** Running totals of model calls, a row for each day, payer and model. */
export class Ledger {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    store.migrate('spending', MIGRATIONS);
  }

  add(
    { day, guest, origin, agent }: Payer,
    model: string,
    { input, cached, output }: Usage,
    cost: number | null,
  ): void {
    const sql = `INSERT INTO spending VALUES (?, ?, ?, ?, ?, 1, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
      calls = calls + 1, input = input + excluded.input, cached = cached + excluded.cached,
      output = output + excluded.output, cost = coalesce(cost + excluded.cost, cost, excluded.cost)`;
    this.#store.run(sql, day, guest, origin, agent, model, input, cached, output, cost);
  }

  /** What each cap has used of the day. */
  used({ day, guest }: Pick<Payer, 'day' | 'guest'>): Record<DailyCap, number> {
    const sql = `SELECT total(tokens) AS total, total(cost) AS dollars,
        total(tokens) FILTER (WHERE origin IN ('automatic', 'external')) AS unattended,
        total(tokens) FILTER (WHERE origin = 'owner') AS owner,
        total(tokens) FILTER (WHERE guest != '') AS guests,
        total(tokens) FILTER (WHERE guest != '' AND guest = ?) AS guest
      FROM (SELECT *, input - cached + cached * ${CACHED_WEIGHT} + output AS tokens FROM spending WHERE day = ?)`;
    return this.#store.get(sql, guest, day)!;
  }

  totals(by: Grouping[], since: string): Total[] {
    const keys = by.join(', ');
    const sums = ['calls', 'input', 'cached', 'output', 'cost'].map(
      (column) => `sum(${column}) AS ${column}`,
    );
    return this.#store.all(
      `SELECT ${keys}, ${sums.join(', ')} FROM spending WHERE day >= ? GROUP BY ${keys}`,
      since,
    );
  }
}
