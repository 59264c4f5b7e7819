import type { Conversation, History, TurnInfo } from '@claw/core';
import { MAX_TYPED_CHARACTERS } from '@claw/core/lib/conversation';
import { getDisplayHost } from './sites.ts';

const MAX_MESSAGES_BACK = 1000;
/** It takes the path along, so that a host inside a link is not read as a second one. */
const ADDRESS =
  /(?<![\w.@/-])(https?:\/\/)?((?:[a-z\d-]{1,63}\.){1,8}[a-z\d-]{1,24}|localhost|\[[\da-f:]+\])(:\d+)?(?![\w@-]|\.\w)(?:[/?#][!-~]*)?/gi;
/** These are domains too, which anyone can register. */
const FILE_NAME = /\.(md|py|sh|rs|zip|mov|so|cc|ml|tf|pm)$/i;

/** The places that the owner has named in this context, or in the job that they set up. */
export function listNamedSites(history: History, { conversation, inputs }: TurnInfo): string[] {
  const given = inputs.filter(
    ({ origin, untrusted }) => !untrusted && (origin === 'owner' || origin === 'automatic'),
  );
  return [...given.map(({ text }) => text), ...ownersMessages(history, conversation)].flatMap(
    findSitesInMessage,
  );
}

/** A subagent that has its parent's rights has its parent's places too. */
function* ownersMessages(history: History, { id, profile, parent: above }: Conversation): Generator<string> {
  const parent = profile?.inherited && history.conversation(above);
  if (parent) yield* ownersMessages(history, parent);
  for (const { message } of Iterator.from(history.recent(id, history.start(id))).take(MAX_MESSAGES_BACK)) {
    if (message.role === 'user' && message.origin === 'owner' && !message.untrusted) yield message.text;
  }
}

/** A long message may be a pasted document, in which only the opening is the owner's own. */
export function findSitesInMessage(message: string): string[] {
  const prose = message.replaceAll(/^```[^]*?^```|^>.*/gm, '').trim();
  const own = prose.length <= MAX_TYPED_CHARACTERS ? prose : prose.split('\n', 1)[0]!;
  return Array.from(own.matchAll(ADDRESS)).flatMap(({ 1: scheme, 2: name, 3: port = '', index }) => {
    const url = URL.parse(`${scheme ?? 'https://'}${name}${port}`);
    return url && index < MAX_TYPED_CHARACTERS && (scheme || !FILE_NAME.test(name!))
      ? getDisplayHost(url)
      : [];
  });
}
