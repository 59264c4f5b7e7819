import type { Address, Chat, Context, Turn } from '@claw/core';
import { kindOf } from '@claw/core/lib';
import { addressKey, WHEREVER_THE_OWNER_IS } from '@claw/core/lib/conversation';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

export function ownerAddress(ctx: Ctx, agent: string, channel?: string): Address {
  if (channel === 'terminal') return WHEREVER_THE_OWNER_IS;
  const all = ctx.use('chat').ownerChats();
  const chats = all.filter(({ to }) => to.channel === (channel ?? to.channel));
  const chat = chats.find(({ conversation }) => conversation.agent === agent) ?? chats[0];
  if (chat || channel === undefined) return chat?.to ?? WHEREVER_THE_OWNER_IS;
  const known = new Set([...all.map(({ to }) => to.channel), 'terminal']);
  throw new Error(
    `You have no private chat on "${channel}". Pair there and send a message, or use ${[...known].join(' or ')}.`,
  );
}

export function preferredAddress(ctx: Ctx, agent: string, channel?: string): Address {
  const paired = ctx
    .use('chat')
    .ownerChats()
    .some(({ to }) => to.channel === channel);
  return ownerAddress(ctx, agent, paired || channel === 'terminal' ? channel : undefined);
}

export function lastingAddress(ctx: Ctx, { inputs, conversation }: Turn): Address {
  const to = inputs.findLast(({ replyTo }) => replyTo)?.replyTo;
  if (to && !isLocal(ctx, to)) return to;
  if (conversation.audience === 'shared') throw new Error('This conversation has no chat to send to later.');
  return ownerAddress(ctx, conversation.agent);
}

/** Throws if the chat is no longer what it was when the errand was set up. */
export function checkDestination(ctx: Ctx, { inputs: [input], conversation, origin }: Turn): void {
  const to = input!.replyTo;
  if (!to || isLocal(ctx, to)) return;
  const chat = ctx.use('chat');
  const open =
    conversation.audience === 'private' ? ownerChatAt(ctx, to) : origin !== 'guest' || chat.admits(to);
  if (!open) throw new Error(`The ${to.channel} chat ${to.chat} is no longer paired, so nothing was done.`);
}

/** The conversation in which a reply to a message at this address would arrive. */
export function conversationAt(ctx: Ctx, to: Address, { conversation }: Pick<Turn, 'conversation'>): string {
  const spec = ownerChatAt(ctx, to)?.conversation;
  // Under `scope: global` the owner's DM leads to a shared conversation, which nothing private may enter.
  if (spec?.audience === 'private') return ctx.use('history').open(spec).id;
  return conversation.asideOf ?? conversation.id;
}

function ownerChatAt(
  ctx: Ctx,
  { channel, chat }: Address,
): ReturnType<Chat['ownerChats']>[number] | undefined {
  const key = addressKey({ channel, chat });
  return ctx
    .use('chat')
    .ownerChats()
    .find(({ to }) => addressKey(to) === key);
}

function isLocal(ctx: Ctx, { channel }: Address): boolean {
  return (
    channel === WHEREVER_THE_OWNER_IS.channel || !!kindOf(channel, ctx.list('channels'))?.declaration.local
  );
}
