import { setTimeout as sleep } from 'node:timers/promises';
import type { Chat, Context, Delivery } from '@claw/core';
import { kindOf, messageOf } from '@claw/core/lib';
import type manifest from './manifest.ts';

/** Long enough for the outbox to try a busy platform several times. */
const MAX_DELIVERY_WAIT_MS = 20_000;
const POLL_MS = 25;

/** Sees messages out of a process that may be about to end. */
export class Deliverer {
  readonly #ctx: Context<typeof manifest>;
  readonly #connect: Chat['connect'];
  readonly #working = new Set<Promise<unknown>>();
  #draining = false;

  constructor(ctx: Context<typeof manifest>, connect: Chat['connect']) {
    this.#connect = connect;
    this.#ctx = ctx;
  }

  deliver(turns: string[]): Promise<Delivery[]> {
    const work = this.#deliver(turns).finally(() => this.#working.delete(work));
    this.#working.add(work);
    return work;
  }

  /** A send that is cut off is never repeated, so those under way finish and no channel opens after this. */
  async drain(): Promise<void> {
    this.#draining = true;
    await Promise.allSettled(this.#working);
    await this.#ctx.use('outbox').flush();
  }

  async #deliver(turns: string[]): Promise<Delivery[]> {
    const deliveries = (): Delivery[] => turns.flatMap((turn) => this.#ctx.use('outbox').deliveries(turn));
    const waiting = (): string[] =>
      deliveries().flatMap(({ status, to }) => (status === 'pending' ? to.channel : []));

    const problems = new Map<string, string | undefined>();
    for (const channel of new Set(waiting())) problems.set(channel, await this.#open(channel));
    const deadline = Date.now() + MAX_DELIVERY_WAIT_MS;
    while (Date.now() < deadline && !this.#draining && waiting().some((channel) => !problems.get(channel)))
      await sleep(POLL_MS, undefined, { signal: this.#ctx.signal });

    return deliveries().map((each) =>
      each.status === 'pending'
        ? { ...each, problem: problems.get(each.to.channel) ?? `${each.to.channel} has not taken it yet.` }
        : each,
    );
  }

  /** Returns why the channel cannot send now, if it cannot. */
  async #open(channel: string): Promise<string | undefined> {
    const ctx = this.#ctx;
    const { local, sendsAlone } = kindOf(channel, ctx.list('channels'))?.declaration ?? {};
    if (this.#draining) return 'The process that holds the home is ending.';
    if (local) return 'claw knows no chat of yours yet, so it waits for one or for a terminal.';
    if (!sendsAlone && ctx.use('host').role !== 'gateway')
      return `${channel} sends only through the gateway.`;
    return this.#connect(channel).then(() => undefined, messageOf);
  }
}
