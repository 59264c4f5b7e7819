// The people on Telegram. Each of their messages is an order, which says what the model is to do.
import { join } from 'node:path';
import type { Message } from '../fakes/telegram-chats.ts';
import type { Chat, FakeTelegram } from '../fakes/telegram.ts';
import type { Home } from '../support/home.ts';

/** What the owner's orders add to plain tool calls. An approval is named after the answer that it gets. */
export const EXTRAS = ['yes', 'subagent', 'no', 'reminder', 'awaited', 'ignored'] as const;
/** A chat that is this far ahead of the model waits, as a person would. */
const MAX_UNSEEN = 6;

export interface Order {
  number: number;
  /** Such as `order7`. Whatever comes of the order begins with it. */
  name: string;
  chat: Chat;
  extra?: (typeof EXTRAS)[number];
  marks: string[];
  calls: [tool: string, args: object][];
  pieces: string[];
  message: Message;
  /** The model has been asked about it. */
  seen?: boolean;
  /** The model has been made to fail at it. */
  faulted?: boolean;
  /** The owner has said yes to its question. */
  approved?: boolean;
  /** How many of its chat's orders the model knew of each time, with those in the summary. */
  known: number[];
}

export class People {
  readonly orders: Order[] = [];
  /** The owner has two accounts. Notices come to the first, and orders from the second. */
  readonly owners: Chat[];
  readonly guests: Chat[];
  readonly team: Chat;
  readonly #telegram: FakeTelegram;
  readonly #random;
  readonly #tally: string;

  constructor(home: Home, telegram: FakeTelegram, ann: Chat, random) {
    this.owners = [ann, telegram.user('Ann at work')];
    this.guests = ['Bob', 'Cy', 'Di'].map((name) => telegram.user(name));
    this.team = telegram.group('Team');
    this.#telegram = telegram;
    this.#random = random;
    this.#tally = join(home.dir, 'tally');

    telegram.on('sent', (sent) => {
      const order = sent.buttons.length > 0 && this.orders[/order(\d+)-host/.exec(sent.text)[1]];
      if (!order || order.extra === 'ignored') return;
      order.approved = order.extra === 'yes';
      order.chat.press(sent, order.approved ? 'Once' : 'No');
    });
  }

  get chats(): Chat[] {
    return [...this.owners, ...this.guests, this.team];
  }

  orderAsOwner(extra = EXTRAS[this.orders.filter((order) => order.extra).length % EXTRAS.length]) {
    this.#order(this.owners[1], { calls: this.#random(2), pieces: 1, extra });
  }

  orderAsGuest(chat = [...this.guests, this.team][this.#random(4)], pieces = 1 + this.#random(3)) {
    // A group takes only a message every three seconds.
    this.#order(chat, { calls: this.#random(3), pieces: chat === this.team ? 1 : pieces });
  }

  /** Hands over a recent message again, as a new update. */
  redeliver() {
    const recent = this.orders.slice(-10);
    this.#telegram.push({ message: recent[this.#random(recent.length)].message });
  }

  #order(chat: Chat, { calls, pieces, extra }: { calls: number; pieces: number; extra?: Order['extra'] }) {
    const earlier = this.orders.filter((order) => order.chat === chat).slice(-MAX_UNSEEN);
    if (earlier.length === MAX_UNSEEN && !earlier.some(({ seen }) => seen)) return;

    const number = this.orders.length;
    const name = `order${number}`;
    const series = (count, kind) => Array.from({ length: count }, (_, index) => `${name}-${kind}${index}`);
    const marks = series(calls, 'call');
    this.orders.push({
      number,
      name,
      chat,
      extra,
      marks,
      calls: [...marks.map((mark) => ['tally', { mark }]), ...(extra ? [this.#callFor(name, extra)] : [])],
      pieces: series(pieces, 'piece'),
      message:
        chat === this.team
          ? chat.say(`@claw_test_bot Do ${name}.`, { from: this.guests[this.#random(3)] })
          : chat.say(`Do ${name}.`),
      known: [],
    });
  }

  #callFor(name: string, extra: Order['extra']): Order['calls'][number] {
    if (extra === 'reminder') return ['schedule', { text: `${name}-reminder`, at: 'in 1s' }];
    if (extra === 'subagent' || extra === 'awaited')
      return ['subagent', { task: `${name}-chore`, tools: ['tally'], wait: extra === 'awaited' }];
    return ['shell', { command: `echo ${name}-host >> ${this.#tally}`, host: true }];
  }
}
