// Whose words are they? By default OpenClaw keeps everyone's DMs in one session, so each message is judged alone.
import type { ConversationSpec, Origin } from '@claw/core';
import { plainId } from '../source/accounts.ts';
import type { Config } from '../source/config.ts';
import type { Speaker } from '../source/events.ts';
import type { People } from './people.ts';

const GROUP = /^([^:]+):(?:[^:]+:)?(?:group|channel):(.+?)(?::(?:topic|thread):.*)?$/;
const DIRECT = /^(?:([^:]+):)?(?:[^:]+:)?(?:direct|dm):([^:]+)/;
const LOCAL = /^(dashboard|tui|webchat|explicit)\b/;

export interface Seat {
  /** The parts of the conversation's id. */
  path: string[];
  origin?: Origin;
}

const OWNER: Seat = { path: ['owner'], origin: 'owner' };
const UNKNOWN: Seat = { path: ['unknown'], origin: 'guest' };

export class Audience {
  readonly #people: People;
  readonly #session: NonNullable<Config['session']>;
  readonly #inGroups: boolean;

  /** `keys` are those of all sessions. */
  constructor(people: People, { session = {} }: Config, keys: (string | undefined)[]) {
    this.#people = people;
    this.#session = session;
    this.#inGroups = people.inGroups || keys.some((key) => GROUP.test(restOf(key ?? '')));
  }

  /** Where a message belongs, and with it the agent's answer. In doubt, it is not the owner's. */
  seatOf(key: string | undefined, speaker: Speaker = {}): Seat {
    const rest = key === undefined ? undefined : restOf(key);
    const [kind = 'main'] = rest?.split(':') ?? [];
    const [, app, group] = GROUP.exec(rest ?? '') ?? [];
    const [, channel, peer] = DIRECT.exec(rest ?? '') ?? [];
    const isMain = [this.#session.mainKey, 'main', 'global'].includes(kind);

    if (group || speaker.inGroup)
      return {
        path: group ? ['group', app!, group] : ['group'],
        origin: this.#isOwner(speaker) ? 'owner' : 'guest',
      };
    if (peer) return this.#seatOfSender({ channel, id: peer });
    if (speaker.isAutomatic || !(isMain || LOCAL.test(kind)))
      return { path: ['other', isMain ? 'automatic' : kind], origin: 'automatic' };
    if (speaker.id !== undefined || speaker.isOwner !== undefined) return this.#seatOfSender(speaker);
    return isMain && this.#isCrowded(key === undefined) ? UNKNOWN : OWNER;
  }

  #seatOfSender(speaker: Speaker): Seat {
    const { channel, id } = speaker;
    if (this.#isOwner(speaker)) return OWNER;
    if (id === undefined) return UNKNOWN;
    return { path: channel ? ['guest', channel, plainId(channel, id)] : ['guest', id], origin: 'guest' };
  }

  /** OpenClaw's own word counts only for its terminal and web page. On a chat app, the id decides. */
  #isOwner({ channel, id, isOwner }: Speaker): boolean {
    if (isOwner && (channel ?? 'webchat') === 'webchat') return true;
    if (id === undefined) return false;
    const linked =
      Object.entries(this.#session.identityLinks ?? {}).find(([name]) => name.toLowerCase() === id)?.[1] ??
      [];
    return this.#people.isOwner(channel, id) || linked.some((each) => this.#people.isOwner(undefined, each));
  }

  /** Whether anyone but the owner could write in the main session, or in one whose key is lost. */
  #isCrowded(isLost: boolean): boolean {
    const { dmScope = 'main', groupScope, scope } = this.#session;
    const takesAll = isLost || scope === 'global';
    return (
      (this.#people.guests.length > 0 && (takesAll || dmScope === 'main')) ||
      (this.#inGroups && (takesAll || groupScope === 'main'))
    );
  }
}

/** No route leads to such an id, so nothing in it is ever sent to a model as a conversation, or run. */
export function conversationOf(agent: string, { path }: Seat): ConversationSpec {
  const id = [agent, 'openclaw', ...path].map((part) => encodeURIComponent(part.toWellFormed())).join('/');
  return { id, agent, audience: path[0] === 'owner' ? 'private' : 'shared' };
}

function restOf(key: string): string {
  return key.replace(/^agent:[^:]+:/, '');
}
