import { hash } from 'node:crypto';
import { parse } from 'node:path';
import type { ChannelLink } from '@claw/core';
import type { Message } from './imsg.ts';

interface Sent {
  chat: string;
  digest: string;
  at: number;
  guid?: string;
  /** The incoming copy that Messages made of it. */
  echo?: string;
}

interface Stored {
  version: 1;
  /** When the account was first connected. Older messages, which iCloud may add at any time, are history. */
  since: number;
  /** Every row up to this one has been handled. */
  row?: number;
  /** The account's own numbers and addresses. */
  own: string[];
  sent: Sent[];
}

const MAX_KEPT_MESSAGES = 200;
const MAX_ECHO_DELAY_MS = 10 * 60_000;
const MAX_CLOCK_SKEW_MS = 60_000;

/** What an account keeps across restarts: how far it has read, and what it has written. */
export class AccountState {
  readonly #link: Pick<ChannelLink, 'recall' | 'remember'>;
  readonly #stored: Stored;

  constructor(link: Pick<ChannelLink, 'recall' | 'remember'>) {
    this.#link = link;
    const fresh: Stored = { version: 1, since: Date.now(), own: [], sent: [] };
    this.#stored = JSON.parse(link.recall('journal') ?? 'null') ?? fresh;
    if (this.#stored.version !== 1) throw new Error('A newer claw has used this account. Update claw.');
    // One in the future was stored under a wrong clock.
    this.#stored.since = Math.min(this.#stored.since, fresh.since);
  }

  get row(): number | undefined {
    return this.#stored.row;
  }

  set row(row: number) {
    this.#stored.row = row;
    this.#save();
  }

  /** Notes a text or a file's name before it is sent, since its echo may come before the answer does. */
  sending(chat: string, content: { text: string; file?: string }): (guid?: string) => void {
    const sent: Sent = { chat, digest: digestOf(content.text, content.file), at: Date.now() };
    this.#stored.sent = [...this.#stored.sent, sent].slice(-MAX_KEPT_MESSAGES);
    this.#save();
    return (guid) => {
      sent.guid = guid;
      this.#save();
    };
  }

  wrote(guid: string | undefined): boolean {
    return !!guid && this.#stored.sent.some((sent) => sent.guid === guid);
  }

  /** Whether someone other than claw has written it since the account was first connected. */
  isNewMessage(message: Message): boolean {
    const { own, since } = this.#stored;
    const address = handleOf(message.destination_caller_id ?? '');
    if (address && !own.includes(address)) own.push(address);
    return (
      !message.is_from_me &&
      Date.parse(message.created_at) > since - MAX_CLOCK_SKEW_MS &&
      !this.#isEcho(message)
    );
  }

  /** What an account writes to itself also arrives as an incoming message, like any that its owner types. */
  #isEcho({ guid, sender, text, attachments, created_at }: Message): boolean {
    const { own, sent } = this.#stored;
    if (!own.includes(handleOf(sender))) return false;
    const digest = digestOf(text, attachments?.[0]?.transfer_name);
    const original = sent.find(
      (each) =>
        each.digest === digest &&
        (each.echo ?? guid) === guid &&
        own.includes(handleOf(each.chat.split(';').at(-1)!)) &&
        Math.abs(Date.parse(created_at) - each.at) < MAX_ECHO_DELAY_MS,
    );
    if (original) original.echo = guid;
    return !!original;
  }

  #save(): void {
    this.#link.remember('journal', JSON.stringify(this.#stored));
  }
}

export function handleOf(address: string): string {
  return address.toLowerCase().replace(/^(tel|mailto):/, '');
}

/** Messages leaves U+FFFC where an attachment stands. */
export function wordsOf(text: string): string {
  return text.replaceAll('\uFFFC', '').trim();
}

/** Messages may convert a file, so its extension does not count. */
function digestOf(text: string, file = ''): string {
  return hash('sha256', (wordsOf(text) || parse(file).name).normalize()).slice(0, 16);
}
