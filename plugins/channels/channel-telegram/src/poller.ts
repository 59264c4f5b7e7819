import { setTimeout as sleep } from 'node:timers/promises';
import type { ChannelLink } from '@claw/core';
import { backoffMs, pause } from '@claw/core/lib';
import type { Update, UserFromGetMe } from 'grammy/types';
import { type Account, isRefusal, POLL_SECONDS, reasonOf, retryAfterMs } from './account.ts';
import { Batch, BATCH_SIZE } from './batch.ts';
import type { Cursor } from './cursor.ts';
import type { Receiver } from './receiver.ts';

/** The time between polls that Telegram does not hold open. */
const POLL_GAP_MS = 250;

/** Long polling. A poll's offset acknowledges what came before, so it moves only past what is committed. */
export class Poller {
  readonly #account: Account;
  readonly #link: ChannelLink;
  readonly #cursor: Cursor;
  readonly #receiver: Receiver;

  constructor(account: Account, link: ChannelLink, cursor: Cursor, receiver: Receiver) {
    this.#account = account;
    this.#link = link;
    this.#cursor = cursor;
    this.#receiver = receiver;
  }

  /** Resolves only once `signal` has stopped it. */
  async run(signal: AbortSignal): Promise<void> {
    let me: UserFromGetMe | undefined;
    let failures = 0;
    // The first poll, and the one after a failure, does not wait, so that health is known at once. After a
    // conflict it does, since only a waiting poll can show that the rival poller is still there.
    let waitSeconds = 0;

    while (!signal.aborted) {
      try {
        me ??= await this.#receiver.introduce(signal);
        await this.#receive(waitSeconds, me, signal);
        this.#link.report();
        failures = 0;
        waitSeconds = POLL_SECONDS;
      } catch (error) {
        if (signal.aborted) return;
        this.#link.report(reasonOf(error));
        waitSeconds = isRefusal(error, 409) ? POLL_SECONDS : 0;
        await pause(retryAfterMs(error) ?? backoffMs(++failures, 500, 30_000), signal);
      }
    }
  }

  /** Polls, and goes on polling from the same offset until all that has come is handed over. */
  async #receive(waitSeconds: number, me: UserFromGetMe, signal: AbortSignal): Promise<void> {
    const { offset } = this.#cursor.place;
    const batch = new Batch(this.#cursor, (parts) => this.#receiver.take(parts, me), signal);
    const soonest = sleep(POLL_GAP_MS);
    const updates = await this.#poll(offset, waitSeconds, signal);
    // Some servers answer at once, however long they were allowed to wait.
    if (updates.length === 0 && waitSeconds > 0) return soonest;

    batch.add(updates);
    try {
      while (!(await Promise.race([batch.settled(), sleep(POLL_GAP_MS)])))
        batch.add(await this.#poll(offset, 0, signal));
    } finally {
      await batch.settled();
    }
    await batch.close();
  }

  async #poll(offset: number | undefined, timeout: number, signal: AbortSignal): Promise<Update[]> {
    const { api } = this.#account;
    const allowed_updates = ['message', 'callback_query'] as const;
    const poll = (): Promise<Update[]> =>
      api.getUpdates({ offset, timeout, limit: BATCH_SIZE, allowed_updates }, signal as never);
    try {
      return await poll();
    } catch (error) {
      if (!isRefusal(error, 409, /webhook is active/)) throw error;
      await api.deleteWebhook({}, signal as never);
      return poll();
    }
  }
}
