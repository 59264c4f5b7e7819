import { setTimeout as sleep } from 'node:timers/promises';
import type { Delegator } from './contract.ts';
import type { Context, Outcome, Receipt } from '@claw/core';
import { unlessAborted } from '@claw/core/lib';
import type manifest from './manifest.ts';
import type { SubagentRecords, Subagent } from './records.ts';
import { describeResult, collectResult } from './reports.ts';

/** Under the length of the inbox's queue. The rest follow when these have been read. */
const MAX_RESULTS_AT_ONCE = 100;
const PAUSE_POLL_MS = 25;

/**
 * Gives each result to the parent exactly once. A pending result is stored with the subagent's input, and is cleared
 * in the transaction that stores a `wait`'s result or in the one that puts the result in the parent's inbox.
 * Nothing else is needed after a crash: whoever next calls `deliver` finds it and the receipts.
 */
export class ResultDelivery {
  readonly #ctx: Context<typeof manifest>;
  readonly #records: SubagentRecords;
  readonly #waiters = new Set<{ id: string; wake(): void }>();
  readonly #draining = Promise.withResolvers<void>();

  constructor(ctx: Context<typeof manifest>, records: SubagentRecords) {
    this.#ctx = ctx;
    this.#records = records;
    ctx.add('listeners', 'subagent-results', (receipt) => this.#finished(receipt));
    ctx.on('draining', () => this.#draining.resolve());
  }

  async wait(call: Delegator, { id, parent }: Subagent): Promise<Outcome> {
    const waiter = { id, wake: (): void => undefined };
    this.#waiters.add(waiter);
    try {
      while (this.#isBusy(id)) {
        if (call.turn.shouldPause?.()) {
          throw new Error(
            `claw restarted while subagent ${id} was at work. It goes on from where it was, so do not start ` +
              'it again. Wait for it again, or end your turn and its result arrives as a message.',
          );
        }
        this.resume(id);
        // Once claw drains, the subagent may pause and never end here. The caller then has to pause too.
        const change = new Promise<void>((resolve) => (waiter.wake = resolve));
        await unlessAborted(call.signal, Promise.race([change, this.#drainTick()]));
      }
      return this.#take(call, this.#records.get(id)!);
    } finally {
      this.#waiters.delete(waiter);
      if (!this.#ctx.signal.aborted) this.deliver(parent);
    }
  }

  /** Posts what is owed, once the parent is idle. While it is at work, it may yet `wait`. */
  deliver(parent: string, quiet = false): void {
    const unreported = this.#records.unreported(parent);
    if (unreported.length === 0 || this.#isBusy(parent)) return;
    const awaited = new Set(Array.from(this.#waiters, ({ id }) => id));
    const due = unreported.filter(({ id }) => !awaited.has(id) && !this.#isBusy(id));
    this.#ctx.use('store').transaction(() => {
      for (const subagent of due.slice(0, MAX_RESULTS_AT_ONCE)) this.#post(subagent, quiet);
    });
  }

  /** Takes up a subagent that an earlier process left. A duplicate input only wakes its conversation. */
  resume(id: string): void {
    const inbox = this.#ctx.use('inbox');
    const [left] = inbox.unfinished(id);
    if (left) inbox.accept(left.input);
  }

  #finished({ input: { conversation }, status }: Receipt): void {
    const subagent = this.#records.get(conversation);
    if (!subagent) return this.deliver(conversation, status === 'stopped');
    if (this.#isBusy(conversation)) return;

    this.deliver(subagent.parent);
    for (const waiter of this.#waiters) if (waiter.id === conversation) waiter.wake();
  }

  #take(call: Delegator, subagent: Subagent): Outcome {
    const result = collectResult(this.#ctx, subagent);
    const newest = (): string | undefined =>
      this.#ctx.use('inbox').receipts({ conversation: subagent.id, limit: 1 })[0]?.input.id;
    const covered = newest();
    // A call beside this one may give it more work meanwhile, and the result of that is still owed.
    const settle = (): void => {
      if (newest() === covered) this.#records.setPendingResult(subagent.id, undefined);
    };
    if (call.onStored) call.onStored(settle);
    else settle();
    return result;
  }

  #post(subagent: Subagent, isQuiet: boolean): void {
    const { since, replyTo, limits, partOf, quiet } = subagent.pending!;
    const result = collectResult(this.#ctx, subagent);
    this.#records.setPendingResult(subagent.id, undefined);
    const report = describeResult(this.#ctx, subagent, result);
    // Of work that was called off, the parent is told only how it ended, with no model call and no reply.
    const isCalledOff = quiet || isQuiet;
    this.#ctx.use('inbox').accept({
      kind: isCalledOff ? 'note' : 'message',
      id: `${since}#result`,
      conversation: subagent.parent,
      origin: 'automatic',
      text: isCalledOff ? report.split('\n', 1)[0]! : report,
      untrusted: true,
      purpose: "the follow-up to a subagent's result",
      replyTo,
      limits,
      partOf,
      mode: 'collect',
    });
  }

  async #drainTick(): Promise<void> {
    await this.#draining.promise;
    await sleep(PAUSE_POLL_MS);
  }

  #isBusy(conversation: string): boolean {
    return this.#ctx.use('inbox').unfinished(conversation).length > 0;
  }
}
