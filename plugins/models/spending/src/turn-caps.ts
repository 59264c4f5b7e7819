import type { Store, TurnInfo } from '@claw/core';
import { plural } from '@claw/core/lib';
import { taskOf } from '@claw/core/lib/conversation';
import { describeCost, describeTokens } from './ledger.ts';
import type { CapQuestion } from './owner-questions.ts';
import { toAmount, type Ctx } from './settings.ts';

/** A task that has made no call for this long is over. */
const KEPT_DAYS = 7;

interface TaskUsage {
  calls: number;
  tokens: number;
  dollars: number;
  /** Why it may make no more calls, once the owner has not agreed. */
  refusal: string | null;
}

/** A ceiling that the owner may lift. */
export interface ReachedCap {
  question: CapQuestion;
  /** What is said if they do not. */
  refusal: string;
}

/** Holds each task to `turnCaps`. It counts what a task has used since it began, or since the owner's last yes. */
export class TurnCaps {
  readonly #store: Store;
  readonly #caps: Ctx['config']['turnCaps'];
  #prunedOn?: string;

  constructor(ctx: Ctx) {
    this.#store = ctx.use('store');
    this.#caps = ctx.config.turnCaps;
  }

  add(turn: TurnInfo, day: string, tokens: number, dollars: number): void {
    if (this.#prunedOn !== day)
      this.#store.run(
        'DELETE FROM spending_tasks WHERE abs(julianday(?) - julianday(day)) > ?',
        day,
        KEPT_DAYS,
      );
    this.#prunedOn = day;
    const sql = `INSERT INTO spending_tasks VALUES (?, ?, 1, ?, NULL, ?) ON CONFLICT DO UPDATE SET
      day = excluded.day, calls = calls + 1, tokens = tokens + excluded.tokens, dollars = dollars + excluded.dollars`;
    this.#store.run(sql, taskOf(turn), day, tokens, dollars);
  }

  usage(turn: TurnInfo): TaskUsage {
    const sql = 'SELECT calls, tokens, dollars, refusal FROM spending_tasks WHERE task = ?';
    return (
      this.#store.get<TaskUsage>(sql, taskOf(turn)) ?? { calls: 0, tokens: 0, dollars: 0, refusal: null }
    );
  }

  /** One no ends the whole task, so that its other subagents and commands do not each ask again. */
  refuse(turn: TurnInfo, day: string, refusal: string): void {
    const sql =
      'INSERT INTO spending_tasks VALUES (?, ?, 0, 0, ?, 0) ON CONFLICT DO UPDATE SET refusal = excluded.refusal';
    this.#store.run(sql, taskOf(turn), day, refusal);
  }

  reached(turn: TurnInfo, usage: TaskUsage): ReachedCap | undefined {
    const cap = (['calls', 'tokens', 'dollars'] as const).find(
      (each) => usage[each] >= toAmount(this.#caps[each]),
    );
    if (!cap) return undefined;
    const task = taskOf(turn);
    const amount = cap === 'dollars' ? describeCost(usage.dollars) : describeTokens(usage.tokens);
    const used = `${plural(usage.calls, 'model call')} and ${amount}`;
    const setting = `turnCaps.${cap}: ${this.#caps[cap]}`;
    return {
      question: {
        key: `task ${task}`,
        action: 'go on with this task',
        detail: `It has reached the ceiling for one turn, with ${used} (${setting}). A yes allows that much more.`,
        onYes: () =>
          this.#store.run(
            'UPDATE spending_tasks SET calls = 0, tokens = 0, dollars = 0 WHERE task = ?',
            task,
          ),
      },
      refusal: `I stopped at the ceiling for one turn, after ${used} (${setting}). The work so far is kept, and /retry goes on from there.`,
    };
  }
}
