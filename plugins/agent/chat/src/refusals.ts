import type { Address, Inbound, InputRefused, Log, Outbox, Store } from '@claw/core';
import { inputRefused, messageOf, oneLine, plural } from '@claw/core/lib';
import { addressKey } from '@claw/core/lib/conversation';
import { StoredValues } from './values.ts';

/** A burst is over once its chat has been silent for this long. */
const PAUSE_MS = 5000;
const MAX_BURST_MS = 60_000;
const MAX_SENDERS = 10;

/** The messages that one chat has had refused in a row. Its first was told at once. */
interface Burst {
  /** Of its first input. */
  id: string;
  to: Address;
  reason: string;
  /** The queue was full, so all that follows is refused too, and what was taken is one unbroken run. */
  closed: boolean;
  more: number;
  last?: string;
  senders: string[];
}

/** Tells a chat what was not taken: once when it begins, and once for all that came on its heels. */
export class Refusals {
  readonly #store: Store;
  readonly #outbox: Outbox;
  readonly #log: Log;
  readonly #stored: StoredValues;
  readonly #open = new Map<string, { burst: Burst; since: number; timer: NodeJS.Timeout }>();

  constructor(store: Store, outbox: Outbox, log: Log) {
    this.#store = store;
    this.#outbox = outbox;
    this.#log = log;
    this.#stored = new StoredValues(store, 'refused');
  }

  /** Why this chat's messages are refused for now, if they are. */
  closure(to: Address): InputRefused | undefined {
    const burst = this.#open.get(addressKey(to))?.burst;
    return burst?.closed ? inputRefused('QUEUE_FULL', burst.reason) : undefined;
  }

  add(id: string, to: Address, message: Inbound, error: InputRefused): void {
    const key = addressKey(to);
    if (this.#open.get(key)?.burst.reason !== error.message) this.#end(key);
    const earlier = this.#open.get(key);
    const closed = error.code === 'QUEUE_FULL';
    let burst: Burst = { id, to, reason: error.message, closed, more: 0, senders: [] };

    if (earlier) {
      const senders = new Set([
        ...earlier.burst.senders,
        ...(message.direct ? [] : [oneLine(message.sender.name, 40)]),
      ]);
      const more = earlier.burst.more + 1;
      burst = {
        ...earlier.burst,
        more,
        last: describeMessage(message),
        senders: [...senders].slice(0, MAX_SENDERS),
      };
      this.#stored.set(key, JSON.stringify(burst));
    } else {
      const opening = closed
        ? `I have not taken ${describeMessage(message)}, and I take no more until this chat pauses. `
        : '';
      this.#outbox.post({ id: `${id}#refused`, to, text: opening + error.message });
    }

    clearTimeout(earlier?.timer);
    const since = earlier?.since ?? performance.now();
    const waitMs = Math.min(PAUSE_MS, since + MAX_BURST_MS - performance.now());
    this.#open.set(key, {
      burst,
      since,
      timer: setTimeout(() => this.#end(key), Math.max(waitMs, 0)).unref(),
    });
  }

  /** Tells of the bursts that an earlier process left. */
  recover(): void {
    for (const key of this.#stored.keys()) if (!this.#open.has(key)) this.#end(key);
  }

  stop(): void {
    for (const { timer } of this.#open.values()) clearTimeout(timer);
  }

  #end(key: string): void {
    clearTimeout(this.#open.get(key)?.timer);
    this.#open.delete(key);
    const stored = this.#stored.get(key);
    if (!stored) return;
    const burst: Burst = JSON.parse(stored);
    try {
      this.#store.transaction(() => {
        this.#outbox.post({ id: `${burst.id}#refused.more`, to: burst.to, text: describeBurst(burst) });
        this.#stored.delete(key);
      });
    } catch (error) {
      this.#log.warn(`A chat has not yet been told of its refused messages: ${messageOf(error)}`);
    }
  }
}

function describeBurst({ closed, more, last, senders }: Burst): string {
  const from =
    senders.length > 0
      ? `, from ${senders.join(', ')}${senders.length === MAX_SENDERS ? ' and others' : ''}`
      : '';
  return closed
    ? `Nor did I take the next ${plural(more, 'message')}${from}, up to and including ${last}. Send again what still matters.`
    : `The same goes for ${plural(more, 'more message')}${from}.`;
}

function describeMessage({ text, files = [] }: Inbound): string {
  const gist = oneLine(text || files.map(({ name }) => name).join(', '), 40);
  return `\`${gist.replaceAll('`', "'")}\``;
}
