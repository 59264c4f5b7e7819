import type { ChannelLink, Inbound } from '@claw/core';
import { briefly, unescapeHtml } from '@claw/core/lib';
import type { Account, Upload } from './account.ts';

/** What an event and a message from the history have in common. */
export interface Message {
  ts: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  text?: string;
  thread_ts?: string;
  parent_user_id?: string;
  latest_reply?: string;
  files?: Upload[];
  attachments?: { is_share?: boolean; author_name?: string; text?: string }[];
}

/** A press of a button, or a slash command. */
export interface Action {
  id: string;
  chat: string;
  thread?: string;
  user: string;
  text: string;
}

/** The other subtypes are notices, such as of an edit or a new member. */
const MESSAGE_SUBTYPES = [undefined, 'file_share', 'thread_broadcast', 'me_message'];
/** Slack wants its acknowledgement within 3 s, so a name or a quote is not waited for long. */
const MAX_LOOK_UP_MS = 1000;
const MAX_CACHED_NAMES = 5000;
const CONTROL = /<([^<>|]+)(?:\|([^<>]*))?>/g;

/** Turns Slack's messages into claw's. */
export class Reader {
  readonly #account: Account;
  readonly #bot: string;
  readonly #commands: ChannelLink['commands'];
  readonly #names = new Map<string, string>();

  constructor(account: Account, bot: string, commands: ChannelLink['commands']) {
    this.#account = account;
    this.#bot = bot;
    this.#commands = commands;
  }

  async message(chat: string, message: Message): Promise<Inbound | undefined> {
    const { ts, user, thread_ts, text: written = '', files = [], attachments = [] } = message;
    // Two bots that answer each other would never stop.
    if (!user || user === this.#bot || message.bot_id || !MESSAGE_SUBTYPES.includes(message.subtype))
      return undefined;

    const mention = `<@${this.#bot}>`;
    const own = written.startsWith(mention) ? written.slice(mention.length).trimStart() : written;
    const command = this.#commandIn(own);
    const shared = attachments
      .filter(({ is_share }) => is_share)
      .map(({ author_name = 'someone', text = '' }) => `[Forwarded from ${author_name}]\n${text}`);
    const whole =
      [command ?? own, ...shared].filter(Boolean).join('\n\n') || (files.length > 0 ? '' : written);
    if (!whole && files.length === 0) return undefined;

    const place = placeOf(chat, thread_ts === ts ? undefined : thread_ts);
    const addressed =
      place.direct || !!command || written.includes(mention) || message.parent_user_id === this.#bot;
    const [name, text, quote] = await Promise.all([
      this.#nameOf(user),
      this.#markdownOf(whole),
      place.thread && addressed ? this.#openingOf(chat, place.thread) : undefined,
    ]);
    return {
      ...place,
      // A mention comes as two events, which share only this.
      id: ts,
      writtenAt: Number(ts) * 1000,
      addressed,
      sender: { id: user, name },
      text,
      quote,
      untrusted: shared.length > 0 || undefined,
      files: files.map((file) => ({
        name: file.name ?? file.id,
        voice: file.subtype === 'slack_audio' || undefined,
        load: () => this.#account.download(file),
      })),
    };
  }

  async action({ id, chat, thread, user, text }: Action): Promise<Inbound> {
    const sender = { id: user, name: await this.#nameOf(user) };
    return { ...placeOf(chat, thread), id, addressed: true, sender, text };
  }

  /** Slack keeps a leading slash for itself, so `!new` stands for `/new`. */
  #commandIn(text: string): string | undefined {
    const [, name] = /^\s*[!/]([\w-]+)(?=\s|$)/.exec(text) ?? [];
    const known = this.#commands.some((command) => command.name === name?.toLowerCase());
    return known ? `/${text.trimStart().slice(1)}` : undefined;
  }

  async #markdownOf(text: string): Promise<string> {
    const people = new Set(Array.from(text.matchAll(/<@(\w+)/g), ([, id]) => id!));
    await Promise.all([...people].slice(0, 20).map((id) => this.#nameOf(id)));
    const marked = text.replaceAll(CONTROL, (_, target: string, label?: string) => {
      const id = target.slice(1);
      if (target.startsWith('@')) return `@${this.#names.get(id) ?? label ?? id}`;
      if (target.startsWith('#')) return `#${label || id}`;
      if (target.startsWith('!')) return label ?? `@${id}`;
      // Slack makes a link of anything like `notes.md`, and then the label is what was typed.
      const typed = target === label || target.replace(/^(https?:\/\/|mailto:|tel:)/, '') === label;
      return label && !typed ? `[${label}](${target})` : (label ?? target);
    });
    return unescapeHtml(marked);
  }

  async #nameOf(user: string): Promise<string> {
    const name =
      this.#names.get(user) ??
      (await briefly(MAX_LOOK_UP_MS, () => this.#account.web.users.info({ user })).then(
        (found) => found?.user?.profile?.display_name || found?.user?.real_name,
      ));
    if (this.#names.size >= MAX_CACHED_NAMES) this.#names.clear();
    if (name) this.#names.set(user, name);
    return name ?? user;
  }

  async #openingOf(channel: string, ts: string): Promise<Inbound['quote']> {
    const thread = await briefly(MAX_LOOK_UP_MS, () =>
      this.#account.web.conversations.replies({ channel, ts, limit: 1 }),
    );
    const { user, text } = thread?.messages?.[0] ?? {};
    if (!text) return undefined;
    const [sender, quoted] = await Promise.all([
      user ? this.#nameOf(user) : 'an app',
      this.#markdownOf(text),
    ]);
    return { sender, text: quoted };
  }
}

/** A DM of several people has the id of a channel. */
function placeOf(chat: string, thread?: string): Pick<Inbound, 'chat' | 'thread' | 'direct'> {
  return { chat, thread, direct: chat.startsWith('D') };
}
