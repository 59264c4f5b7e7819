import type { Inbound } from '@claw/core';
import { isDiskFull } from '@claw/core/lib';
import type { ChannelSender } from './channel-sender.ts';

const TEXT = 'My disk is full, so I cannot take messages now. Yours is waiting until there is room.';

/** Tells each chat of an account once that its messages wait. The outbox could not store that, so it goes directly. */
export class FullDiskNotices {
  readonly #account: string;
  /** The message that each chat was told about, until it is taken. */
  readonly #waiting = new Map<string, string>();

  constructor(account: string) {
    this.#account = account;
  }

  refused({ id, chat, thread, direct, addressed }: Inbound, error: unknown, sender: ChannelSender): void {
    if (!isDiskFull(error) || !(direct || addressed) || this.#waiting.has(chat)) return;
    this.#waiting.set(chat, id);
    const to = { channel: this.#account, chat, thread };
    sender
      .pace(to)
      .then(() => sender.send({ id: `${chat}/${id}#full`, to, text: TEXT }))
      // It is a courtesy. The message itself is handed over again.
      .catch(() => undefined);
  }

  taken({ id, chat }: Inbound): void {
    if (this.#waiting.get(chat) === id) this.#waiting.delete(chat);
  }
}
