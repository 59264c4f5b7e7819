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
interface StoredPreview {
  to: Address;
  id?: string;
}

interface ShownPreview {
  stored: StoredPreview;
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
  readonly #storedPreviews: Set<StoredPreview>;
  readonly #shown = new Map<string, ShownPreview>();
  readonly #removals = new Set<Promise<void>>();
  readonly #closed = new AbortController();

  /** Removes the previews that an earlier process left. */
  constructor(messages: PreviewMessages, values: StoredValues) {
    this.#messages = messages;
    this.#values = values;
    this.#storedPreviews = new Set(JSON.parse(values.get(KEY) ?? '[]'));
    for (const stored of this.#storedPreviews) this.#discard(stored);
  }

  /** Wait for one call to end before making the next for the same chat. */
  async draft(to: Address, turn: string, text: string): Promise<void> {
    const key = turn + addressKey(to);
    const shown = this.#shown.get(key) ?? { stored: { to }, text: '', busy: Promise.resolve() };
    if (shown.text === text) return;
    this.#shown.set(key, shown);
    const writing = within(REQUEST_MS, () => this.#write(shown.stored, text), 'no answer');
    shown.busy = writing.catch(() => undefined);
    try {
      await writing;
      shown.text = text;
    } catch (error) {
      if (!shown.stored.id) this.retire(to, turn);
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

  async #write(stored: StoredPreview, text: string): Promise<void> {
    if (stored.id) return this.#messages.edit(stored.to, stored.id, text);
    this.#storedPreviews.add(stored);
    this.#save();
    try {
      stored.id = await this.#messages.create(stored.to, text);
      // The answer came after claw had given up looking for this preview, so it is removed now.
      if (!this.#storedPreviews.has(stored)) {
        this.#storedPreviews.add(stored);
        this.#discard(stored);
      }
    } catch (error) {
      if (isNotSent(error)) this.#storedPreviews.delete(stored);
      throw error;
    } finally {
      this.#save();
    }
  }

  #retire(key: string): void {
    const shown = this.#shown.get(key);
    this.#shown.delete(key);
    if (shown) this.#discard(shown.stored, shown.busy);
  }

  #discard(stored: StoredPreview, after?: Promise<unknown>): void {
    const removal = Promise.resolve(after)
      .then(() => this.#removePatiently(stored))
      // It is still stored, so the next process removes it.
      .catch(() => undefined)
      .finally(() => this.#removals.delete(removal));
    this.#removals.add(removal);
  }

  async #removePatiently(stored: StoredPreview): Promise<void> {
    for (let failures = 1; this.#storedPreviews.has(stored); failures++) {
      try {
        await within(REQUEST_MS, () => this.#remove(stored), 'no answer');
        break;
      } catch (error) {
        const refusal = isNotSent(error) ? error : undefined;
        if (refusal?.retry === 'never') break;
        const waitMs = refusal?.retryAfterMs ?? backoffMs(failures, 500, 300_000);
        await sleep(waitMs, undefined, { signal: this.#closed.signal });
      }
    }
    if (this.#storedPreviews.delete(stored)) this.#save();
  }

  async #remove({ to, id }: StoredPreview): Promise<void> {
    if (id) return this.#messages.remove(to, id);
    for (const found of (await this.#messages.find?.(to)) ?? []) {
      const known = this.#storedPreviews.values().some((stored) => stored.id === found);
      if (!known) await this.#messages.remove(to, found);
    }
  }

  #save(): void {
    if (!this.#closed.signal.aborted) this.#values.set(KEY, JSON.stringify([...this.#storedPreviews]));
  }
}
