import type { ChannelLink } from '@claw/core';
import { backoffMs, messageOf, pause, unlessAborted } from '@claw/core/lib';
import { Imsg, type Message, type Settings } from './imsg.ts';
import { inboundOf } from './inbound.ts';
import type { Journal } from './journal.ts';

const PROBE_MS = 30_000;

/** Hands over each new message in order. After any failure it starts imsg again, from the last row handled. */
export class Watcher {
  readonly #link: ChannelLink<Settings>;
  readonly #journal: Journal;
  #failures = 0;

  constructor(link: ChannelLink<Settings>, journal: Journal) {
    this.#link = link;
    this.#journal = journal;
  }

  /** A new account begins after the newest row, and so does one whose database has been made afresh. */
  async findPlace(imsg: Imsg): Promise<void> {
    const chat = await imsg.latestChat();
    const latest = chat === undefined ? [] : await imsg.history({ chat_id: chat, limit: 10 });
    // To imsg, row 0 means "from now on", so an empty database is at -1.
    const newest = Math.max(-1, ...latest.map(({ id }) => id));
    this.#journal.row = Math.min(this.#journal.row ?? newest, newest);
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await Imsg.run(this.#link.settings, (imsg) => this.#watch(imsg, signal));
      } catch (error) {
        if (signal.aborted) return;
        this.#link.report(messageOf(error));
        await pause(backoffMs(++this.#failures, 250, 60_000), signal);
      }
    }
  }

  async #watch(imsg: Imsg, signal: AbortSignal): Promise<void> {
    const failed = new AbortController();
    const over = AbortSignal.any([signal, failed.signal]);
    const fail = (error: unknown): void => failed.abort(error);
    let taking = Promise.resolve();
    imsg.onMessage = (message) => {
      taking = taking.then(() => (over.aborted ? undefined : this.#take(message))).catch(fail);
    };
    imsg.ended.catch(fail);
    try {
      await unlessAborted(
        over,
        imsg.call('watch.subscribe', { since_rowid: this.#journal.row, attachments: true }),
      );
      for (;;) {
        await unlessAborted(over, imsg.latestChat());
        await taking;
        over.throwIfAborted();
        this.#link.report();
        await pause(PROBE_MS, over);
        over.throwIfAborted();
        this.#failures = 0;
      }
    } finally {
      failed.abort();
      await taking;
    }
  }

  async #take(message: Message): Promise<void> {
    const inbound = this.#journal.isNews(message) && inboundOf(message, this.#link.settings, this.#journal);
    if (inbound) await this.#link.receive(inbound);
    this.#journal.row = message.id;
    this.#failures = 0;
  }
}
