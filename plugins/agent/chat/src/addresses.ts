import type { Address, Chat, Context, TurnInfo } from '@claw/core';
import { kindOf } from '@claw/core/lib';
import { addressKey, WHEREVER_THE_OWNER_IS } from '@claw/core/lib/conversation';
import type { Intake } from './intake.ts';
import type manifest from './manifest.ts';

/** Where a message goes that answers nothing. `Chat` has the contract of each method. */
export class Addresses {
  readonly #ctx: Context<typeof manifest>;
  readonly #intake: Intake;

  constructor(ctx: Context<typeof manifest>, intake: Intake) {
    this.#ctx = ctx;
    this.#intake = intake;
  }

  owner(agent: string, channel?: string): Address {
    if (channel === 'terminal') return WHEREVER_THE_OWNER_IS;
    const all = this.#intake.ownerChats();
    const chats = channel === undefined ? all : all.filter(({ to }) => to.channel === channel);
    const chat = chats.find(({ conversation }) => conversation.agent === agent) ?? chats[0];
    if (chat) return chat.to;
    if (channel === undefined) return WHEREVER_THE_OWNER_IS;
    const known = new Set([...all.map(({ to }) => to.channel), 'terminal']);
    throw new Error(
      `You have no private chat on "${channel}". Pair there and send a message, or use ${[...known].join(' or ')}.`,
    );
  }

  preferred(agent: string, channel?: string): Address {
    const isPaired = this.#intake.ownerChats().some(({ to }) => to.channel === channel);
    return this.owner(agent, isPaired || channel === 'terminal' ? channel : undefined);
  }

  lasting({ inputs, conversation }: TurnInfo): Address {
    const to = inputs.findLast(({ replyTo }) => replyTo)?.replyTo;
    if (to && !this.#isLocal(to)) return to;
    if (conversation.audience === 'shared')
      throw new Error('This conversation has no chat to send to later.');
    return this.owner(conversation.agent);
  }

  checkDestination({ inputs: [input], conversation, origin }: TurnInfo): void {
    const to = input?.replyTo;
    if (!to || this.#isLocal(to)) return;
    const isOpen =
      conversation.audience === 'private'
        ? this.#ownerChatAt(to)
        : origin !== 'guest' || this.#intake.admits(to);
    if (!isOpen)
      throw new Error(`The ${to.channel} chat ${to.chat} is no longer paired, so nothing was done.`);
  }

  /** The conversation in which a reply to a message at this address would arrive. */
  conversationAt(to: Address, { conversation }: Pick<TurnInfo, 'conversation'>): string {
    const spec = this.#ownerChatAt(to)?.conversation;
    // Under `scope: global` the owner's DM leads to a shared conversation, which nothing private may enter.
    if (spec?.audience === 'private') {
      const { topics } = this.#intake;
      const topic = topics.at(spec.agent, to);
      return this.#ctx.use('history').open(topic ? topics.open(topic) : spec).id;
    }
    return conversation.kind === 'task' ? conversation.parent : conversation.id;
  }

  #ownerChatAt({ channel, chat }: Address): ReturnType<Chat['ownerChats']>[number] | undefined {
    const key = addressKey({ channel, chat });
    return this.#intake.ownerChats().find(({ to }) => addressKey(to) === key);
  }

  #isLocal({ channel }: Address): boolean {
    if (channel === WHEREVER_THE_OWNER_IS.channel) return true;
    return !!kindOf(channel, this.#ctx.list('channels'))?.declaration.local;
  }
}
