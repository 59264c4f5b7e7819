import type { Store, Usage } from '@claw/core';
import { plural } from '@claw/core/lib';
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
  `-- The part of a row that "cost" leaves out, kept so that it can be priced later.
   ALTER TABLE spending ADD unpriced_calls INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE spending ADD unpriced_input INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE spending ADD unpriced_cached INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE spending ADD unpriced_written INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE spending ADD unpriced_output INTEGER NOT NULL DEFAULT 0;
   UPDATE spending SET unpriced_calls = calls, unpriced_input = input, unpriced_cached = cached, unpriced_output = output
     WHERE cost IS NULL;
   ALTER TABLE spending_tasks ADD dollars REAL NOT NULL DEFAULT 0;`,
];

const COUNTS = ['calls', 'input', 'cached', 'output'];
const UNPRICED_COUNTS = [...COUNTS, 'written'].map((column) => `unpriced_${column}`);

/** A cached token counts as this much of another, which is about what it costs. */
const CACHED_WEIGHT = 0.1;

export const GROUPINGS = ['day', 'agent', 'model', 'origin'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export type Payer = Record<'day' | 'guest' | 'origin' | 'agent', string>;
export type Total = Partial<Record<Grouping, string>> &
  Usage & {
    calls: number;
    /** Null if none of the calls has a price. */
    cost: number | null;
    /** How many of the calls `cost` leaves out. */
    unpricedCalls: number;
  };
export type UnpricedCalls = Payer & Required<Usage> & { model: string; calls: number };

export function describeCost(dollars: number): string {
  return `$${dollars.toFixed(dollars < 1 ? 4 : 2)}`;
}

/** The share of the input that was read from the provider's cache. */
export function describeHitRate({ input, cached }: Usage): string {
  return `${input > 0 ? Math.floor((100 * cached) / input) : 0}%`;
}

/** Names the calls that a cost leaves out, from totals by model. Empty if there are none. */
export function describeUnpriced(byModel: Total[]): string {
  const named = byModel
    .filter(({ unpricedCalls }) => unpricedCalls > 0)
    .map(({ model, unpricedCalls }) => `${plural(unpricedCalls, 'call')} to ${model}`);
  if (named.length === 0) return '';
  return `The cost leaves out ${named.join(', ')}, with no known price. Add one under \`prices\` in config.yaml, and those calls are counted too.`;
}

export function describeTokens(tokens: number): string {
  return `${Math.round(tokens).toLocaleString('en-US')} tokens`;
}

export function sumOf(totals: Total[]): Total {
  const sum = (key: keyof Total): number => totals.reduce((all, total) => all + Number(total[key]), 0);
  return {
    calls: sum('calls'),
    input: sum('input'),
    cached: sum('cached'),
    output: sum('output'),
    cost: totals.some(({ cost }) => cost !== null) ? sum('cost') : null,
    unpricedCalls: sum('unpricedCalls'),
  };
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
    { input, cached, written = 0, output }: Usage,
    cost: number | null,
  ): void {
    const unpriced = [1, input, cached, written, output].map((count) => (cost === null ? count : 0));
    const sql = `INSERT INTO spending VALUES (?, ?, ?, ?, ?, 1, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
      ${[...COUNTS, ...UNPRICED_COUNTS].map((column) => `${column} = ${column} + excluded.${column}`).join(', ')},
      cost = coalesce(cost + excluded.cost, cost, excluded.cost)`;
    this.#store.run(sql, day, guest, origin, agent, model, input, cached, output, cost, ...unpriced);
  }

  unpriced(): UnpricedCalls[] {
    return this.#store
      .all(`SELECT day, guest, origin, agent, model, unpriced_calls AS calls, unpriced_input AS input,
      unpriced_cached AS cached, unpriced_written AS written, unpriced_output AS output
      FROM spending WHERE unpriced_calls > 0`);
  }

  /** Records what a row of `unpriced` cost. */
  price({ day, guest, origin, agent, model, calls }: UnpricedCalls, cost: number): void {
    const sql = `UPDATE spending SET cost = coalesce(cost, 0) + ?, ${UNPRICED_COUNTS.map((column) => `${column} = 0`).join(', ')}
      WHERE (day, guest, origin, agent, model, unpriced_calls) = (?, ?, ?, ?, ?, ?)`;
    this.#store.run(sql, cost, day, guest, origin, agent, model, calls);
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
    const sums = [...COUNTS, 'cost'].map((column) => `sum(${column}) AS ${column}`);
    return this.#store.all(
      `SELECT ${keys}, ${sums.join(', ')}, sum(unpriced_calls) AS unpricedCalls FROM spending WHERE day >= ? GROUP BY ${keys}`,
      since,
    );
  }
}
