import { setTimeout as sleep } from 'node:timers/promises';
import type { Context, Delivery } from '@claw/core';
import { kindOf, messageOf } from '@claw/core/lib';
import type manifest from './manifest.ts';

/** Long enough for the outbox to try a busy platform several times. */
const PATIENCE_MS = 20_000;
const POLL_MS = 25;

export async function deliver(ctx: Context<typeof manifest>, turns: string[]): Promise<Delivery[]> {
  const deliveries = (): Delivery[] => turns.flatMap((turn) => ctx.use('outbox').deliveries(turn));
  const waiting = (): string[] =>
    deliveries().flatMap(({ status, to }) => (status === 'pending' ? to.channel : []));

  /** Returns why the channel cannot send now, if it cannot. */
  async function open(channel: string): Promise<string | undefined> {
    const { local, sendsAlone } = kindOf(channel, ctx.list('channels'))?.declaration ?? {};
    if (local) return 'it waits for a terminal or a paired chat';
    if (!sendsAlone && ctx.use('host').role !== 'gateway') return `${channel} sends only through the gateway`;
    return ctx
      .use('chat')
      .connect(channel)
      .then(() => undefined, messageOf);
  }

  const problems = new Map<string, string | undefined>();
  for (const channel of new Set(waiting())) problems.set(channel, await open(channel));
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline && waiting().some((channel) => !problems.get(channel)))
    await sleep(POLL_MS, undefined, { signal: ctx.signal });

  return deliveries().map((each) =>
    each.status === 'pending'
      ? { ...each, problem: problems.get(each.to.channel) ?? `${each.to.channel} has not taken it yet` }
      : each,
  );
}
