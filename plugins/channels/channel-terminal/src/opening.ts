import type { ChannelLink, Chat, Inbox, Models, Policy, Receipt } from '@claw/core';
import { clip, isInside } from '@claw/core/lib';
import type { Opening, Project } from './protocol.ts';

const RECEIPTS = 200;
const EXCHANGES = 3;
const MAX_SHOWN = 4000;
const MAX_RECALLED = 20_000;
/** A key press sends these, so nobody typed them. */
const PRESSED = /^\/(approve|deny|stop)\b/;

export interface OpeningParts {
  link: ChannelLink;
  chat: Chat;
  inbox: Inbox;
  models: Models;
  policy: Policy;
}

/** The inbox has all that was ever said, so the chat keeps no history of its own. */
export function opening(parts: OpeningParts, { agent, project }: Project): Opening {
  const { link, chat, inbox, models, policy } = parts;
  const receipts = inbox
    .receipts({ conversation: chat.conversation({ agent }).id, limit: RECEIPTS })
    .filter(({ input }) => input.origin === 'owner' && input.text !== '')
    .toReversed();
  const covers = (folder: string): boolean =>
    policy
      .grants(agent)
      .some(({ kind, value }) => ['folder', 'read'].includes(kind) && isInside(value, folder));

  return {
    hasModel: models.chain(agent).length > 0,
    recent: receipts
      .slice(receipts.findLastIndex(isReset) + 1)
      .filter(({ input }) => input.kind === 'message')
      .slice(-EXCHANGES)
      .map(({ input, reply }) => ({
        said: clip(input.text, 300),
        reply: reply && clip(reply, MAX_SHOWN),
      })),
    typed: receipts
      .filter(({ input }) => input.replyTo?.channel === link.name && input.attended)
      .map(({ input }) => input.text)
      .filter((text) => text.length <= MAX_RECALLED && !PRESSED.test(text)),
    offer: !!project && !covers(project) && !link.recall(offerKey({ agent, project })),
  };
}

/** Either answer is remembered, so a grant that is revoked later is not offered again. */
export function answerOffer({ link, policy }: OpeningParts, offer: Project, grant: boolean): void {
  if (grant) policy.grant(offer.agent, { kind: 'folder', value: offer.project! });
  link.remember(offerKey(offer), 'answered');
}

function offerKey({ agent, project }: Project): string {
  return JSON.stringify(['offer', agent, project]);
}

function isReset({ input }: Receipt): boolean {
  return input.kind === 'command' && input.command === 'new';
}
