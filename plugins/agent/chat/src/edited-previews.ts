import { setTimeout as sleep } from 'node:timers/promises';
import type { Address, PreviewMessages } from '@claw/core';
import { backoffMs, briefly, isNotSent, within } from '@claw/core/lib';
import { addressKey } from '@claw/core/lib/conversation';
import type { StoredValues } from './values.ts';

/** A preview outlasts its turn by this long at most, so that the reply can take its place without a gap. */
const LINGER_MS = 1000;
const CLOSE_WAIT_MS = 2000;
const REQUEST_MS = 60_000;
const KEY = 'previews/1';

/** Stored before the message is made. Without an id, it is not known whether it was. */
interface Trace {
  to: Address;
  id?: string;
}

interface Shown {
  trace: Trace;
  text: string;
  /** The request that is on its way. It never rejects. */
  busy: Promise<unknown>;
}

/**
 * Drafts for a platform that has none: a message that is edited as the turn goes on, and then deleted. The
 * reply is always a message of its own, so the outbox alone decides whether it has been delivered.
 */
export class EditedPreviews {
  readonly #messages: PreviewMessages;
  readonly #values: StoredValues;
  readonly #traces: Set<Trace>;
  readonly #shown = new Map<string, Shown>();
  readonly #removals = new Set<Promise<void>>();
  readonly #closed = new AbortController();

  /** Removes the previews that an earlier process left. */
  constructor(messages: PreviewMessages, values: StoredValues) {
    this.#messages = messages;
    this.#values = values;
    this.#traces = new Set(JSON.parse(values.get(KEY) ?? '[]'));
    for (const trace of this.#traces) this.#discard(trace);
  }

  /** Call it once at a time for a chat. */
  async draft(to: Address, turn: string, text: string): Promise<void> {
    const key = turn + addressKey(to);
    const shown = this.#shown.get(key) ?? { trace: { to }, text: '', busy: Promise.resolve() };
    if (shown.text === text) return;
    this.#shown.set(key, shown);
    const writing = within(REQUEST_MS, () => this.#write(shown.trace, text), 'no answer');
    shown.busy = writing.catch(() => undefined);
    try {
      await writing;
      shown.text = text;
    } catch (error) {
      if (!shown.trace.id) this.retire(to, turn);
      throw error;
    }
  }

  /** Deletes the turn's preview. A later draft begins a new one, at the end of the chat. */
  retire(to: Address, turn: string): void {
    this.#retire(turn + addressKey(to));
  }

  /** The turn has ended, perhaps with no reply. */
  end(to: Address, turn: string): void {
    setTimeout(() => this.retire(to, turn), LINGER_MS).unref();
  }

  async close(): Promise<void> {
    for (const key of this.#shown.keys()) this.#retire(key);
    await briefly(CLOSE_WAIT_MS, () => Promise.all(this.#removals));
    this.#closed.abort();
  }

  async #write(trace: Trace, text: string): Promise<void> {
    if (trace.id) return this.#messages.edit(trace.to, trace.id, text);
    this.#traces.add(trace);
    this.#save();
    try {
      trace.id = await this.#messages.create(trace.to, text);
      // It came so late that it has been looked for in vain, and forgotten.
      if (!this.#traces.has(trace)) {
        this.#traces.add(trace);
        this.#discard(trace);
      }
    } catch (error) {
      if (isNotSent(error)) this.#traces.delete(trace);
      throw error;
    } finally {
      this.#save();
    }
  }

  #retire(key: string): void {
    const shown = this.#shown.get(key);
    this.#shown.delete(key);
    if (shown) this.#discard(shown.trace, shown.busy);
  }

  #discard(trace: Trace, after?: Promise<unknown>): void {
    const removal = Promise.resolve(after)
      .then(() => this.#removePatiently(trace))
      // The trace is still stored, for the next process.
      .catch(() => undefined)
      .finally(() => this.#removals.delete(removal));
    this.#removals.add(removal);
  }

  async #removePatiently(trace: Trace): Promise<void> {
    for (let failures = 1; this.#traces.has(trace); failures++) {
      try {
        await within(REQUEST_MS, () => this.#remove(trace), 'no answer');
        break;
      } catch (error) {
        const refusal = isNotSent(error) ? error : undefined;
        if (refusal?.retry === 'never') break;
        const waitMs = refusal?.retryAfterMs ?? backoffMs(failures, 500, 300_000);
        await sleep(waitMs, undefined, { signal: this.#closed.signal });
      }
    }
    if (this.#traces.delete(trace)) this.#save();
  }

  async #remove({ to, id }: Trace): Promise<void> {
    if (id) return this.#messages.remove(to, id);
    for (const found of (await this.#messages.find?.(to)) ?? []) {
      const known = this.#traces.values().some((trace) => trace.id === found);
      if (!known) await this.#messages.remove(to, found);
    }
  }

  #save(): void {
    if (!this.#closed.signal.aborted) this.#values.set(KEY, JSON.stringify([...this.#traces]));
  }
}
