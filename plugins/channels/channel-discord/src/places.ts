import type { ChannelLink, Inbound } from '@claw/core';
import { DAY_MS } from '@claw/core/lib';
import { type APIChannel, ChannelType, Routes } from 'discord-api-types/v10';
import { type Api, idAt, newest } from './api.ts';

export type Place = Pick<Inbound, 'chat' | 'thread' | 'direct'>;

/** @limit The DMs on Discord in which claw looks for messages that it missed. */
const MAX_REMEMBERED_DMS = 200;
/** @limit How far back claw reads the messages that it missed on Discord. */
const MAX_CATCH_UP_MS = 7 * DAY_MS;
const THREADS = [ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread];

/** A thread belongs to its parent's chat, so that admitting a channel admits its threads. */
export function placeOf({
  id,
  type,
  parent_id,
}: {
  id: string;
  type: ChannelType;
  parent_id?: string | null;
}): Place {
  if (THREADS.includes(type) && parent_id) return { chat: parent_id, thread: id, direct: false };
  return { chat: id, direct: type === ChannelType.DM };
}

/** What each of Discord's channels is, and how far its messages have been handed over. */
export class Places {
  readonly #api: Api;
  readonly #link: ChannelLink;
  /** What was said before the account first connected was not said to claw. */
  readonly #since: string;

  constructor(api: Api, link: ChannelLink) {
    this.#api = api;
    this.#link = link;
    const [stored, now] = [link.recall('1/since'), idAt(Date.now())];
    // One in the future was stored under a wrong clock.
    this.#since = stored && BigInt(stored) < BigInt(now) ? stored : now;
    link.remember('1/since', this.#since);
  }

  async find(channel: string): Promise<Place> {
    const known = this.#link.recall(`1/place/${channel}`);
    if (known) return JSON.parse(known);
    const place = placeOf((await this.#api.rest.get(Routes.channel(channel))) as APIChannel);
    this.#link.remember(`1/place/${channel}`, JSON.stringify(place));
    return place;
  }

  /** The DMs that were last used. Discord has no way to list them. */
  dms(): string[] {
    return JSON.parse(this.#link.recall('1/dms') ?? '[]');
  }

  /** Returns whether it is new. */
  noteDm(channel: string): boolean {
    const dms = this.dms();
    if (dms[0] === channel) return false;
    this.#link.remember(
      '1/dms',
      JSON.stringify([...new Set([channel, ...dms])].slice(0, MAX_REMEMBERED_DMS)),
    );
    return !dms.includes(channel);
  }

  /** The id after which a channel's messages are still to be handed over. */
  cursor(channel: string): string {
    return newest(this.#link.recall(`1/after/${channel}`) ?? this.#since, idAt(Date.now() - MAX_CATCH_UP_MS));
  }

  advance(channel: string, id: string): void {
    const key = `1/after/${channel}`;
    this.#link.remember(key, newest(this.#link.recall(key), id));
  }
}
