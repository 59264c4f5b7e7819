import type { Courier, Log } from '@claw/core';
import { backoffMs, messageOf } from '@claw/core/lib';
import type { OutboxTables } from './tables.ts';
import type { PieceSender } from './sender.ts';

interface Attached {
  courier: Courier;
  detached: AbortController;
  /** Counts calls of `wake`, so that one during a send is not missed. */
  wakes: number;
}

/** Decides when each lane sends: in order within a lane, and lanes side by side. */
export class Lanes {
  readonly #tables: OutboxTables;
  readonly #sender: PieceSender;
  readonly #log: Log;
  readonly #channels = new Map<string, Attached>();
  readonly #working = new Map<string, Promise<void>>();
  readonly #retries = new Map<string, NodeJS.Timeout>();

  constructor(tables: OutboxTables, sender: PieceSender, log: Log) {
    this.#tables = tables;
    this.#sender = sender;
    this.#log = log;
  }

  attach(channel: string, courier: Courier, signal: AbortSignal): void {
    if (signal.aborted) return;
    const detached = new AbortController();
    this.#channels.set(channel, { courier, detached, wakes: 0 });
    signal.addEventListener('abort', () => {
      detached.abort();
      this.#channels.delete(channel);
    });
    this.wake(channel);
  }

  isSending(lane: string): boolean {
    return this.#working.has(lane);
  }

  isAttached(channel: string): boolean {
    return this.#channels.has(channel);
  }

  wake(channel: string): void {
    const attached = this.#channels.get(channel);
    if (!attached) return;
    attached.wakes++;
    for (const lane of this.#tables.waitingLanes(channel)) this.start(channel, lane);
  }

  start(channel: string, lane: string, failures = 0): void {
    if (this.#working.has(lane) || this.#retries.has(lane)) return;
    // It begins once it is in the map, and leaves the map in the same tick as its last look for work.
    const work = Promise.resolve().then(() => this.#work(channel, lane, failures));
    this.#working.set(lane, work);
  }

  /** Expires what no send will come across, such as the outputs of a channel that was removed. */
  sweep(): void {
    try {
      this.#tables.correctTimes();
      for (const { lane } of this.#tables.staleLanes())
        if (!this.#working.has(lane)) this.#sender.expire(lane);
    } catch (error) {
      this.#log.warn(`Stale messages were not dropped: ${messageOf(error)}`);
    }
  }

  async flush(): Promise<void> {
    while (this.#working.size > 0) await Promise.all(this.#working.values());
  }

  stop(): void {
    for (const { detached } of this.#channels.values()) detached.abort();
    this.#channels.clear();
    for (const timer of this.#retries.values()) clearTimeout(timer);
  }

  async #work(channel: string, lane: string, failures: number): Promise<void> {
    try {
      for (let attached; (attached = this.#channels.get(channel)); failures = 0) {
        this.#sender.expire(lane);
        const output = this.#tables.next(lane);
        if (!output) return;

        const { courier, detached, wakes } = attached;
        const refusal = await this.#sender.send(output, courier, detached.signal);
        if (refusal?.retry === 'when-ready' && attached.wakes === wakes) return;
        if (refusal?.retry === 'later') return this.#retry(channel, lane, failures + 1, refusal);
      }
    } catch (error) {
      this.#retry(channel, lane, failures + 1, { message: messageOf(error) });
    } finally {
      this.#working.delete(lane);
    }
  }

  #retry(
    channel: string,
    lane: string,
    failures: number,
    why: { message: string; retryAfterMs?: number },
  ): void {
    if (!this.#channels.has(channel)) return;
    const waitMs = why.retryAfterMs ?? backoffMs(failures, 500, 60_000);
    this.#log.warn(`A message on ${channel} is tried again in ${waitMs / 1000} s: ${why.message}`);
    const again = (): void => {
      this.#retries.delete(lane);
      this.start(channel, lane, failures);
    };
    this.#retries.set(lane, setTimeout(again, waitMs));
  }
}
