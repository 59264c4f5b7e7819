import { hash } from 'node:crypto';
import type { Address, Call, Context } from '@claw/core';
import { briefly } from '@claw/core/lib';
import { stripSilenceToken } from '@claw/core/lib/conversation';
import type manifest from './manifest.ts';

/** @limit The size of a message that the `message` tool sends. */
const MAX_MESSAGE_BYTES = 256 * 1024;
/** @limit The messages that the `message` tool sends in one turn. */
const MAX_TURN_MESSAGES = 20;
/** After this the receipt says `pending`, and the outbox goes on trying. */
const RECEIPT_WAIT_MS = 5000;

export default function start(ctx: Context<typeof manifest>): void {
  const outbox = ctx.use('outbox');

  /** The owner's DMs that lead to this agent right now. */
  function boundTo(agent: string): Address[] {
    return ctx
      .use('chat')
      .ownerChats()
      .flatMap(({ to, conversation }) => (conversation.agent === agent ? to : []));
  }

  async function send({ turn, exposed }: Call, to: Address, given: string): Promise<string> {
    if (Buffer.byteLength(given) > MAX_MESSAGE_BYTES) throw new Error('A message is at most 256 KiB.');
    const text = turn.origin === 'owner' ? given : stripSilenceToken(given);
    if (!text.trim()) throw new Error('There is nothing to send: give the text of a message for a person.');
    const prefix = `${turn.id}#message.`;
    if (outbox.deliveries(turn.id).filter(({ id }) => id.startsWith(prefix)).length >= MAX_TURN_MESSAGES)
      throw new Error(`One turn may send ${MAX_TURN_MESSAGES} messages. Put the rest in your reply.`);

    // The same message again in one turn gets the first one's receipt.
    const id = prefix + hash('sha256', JSON.stringify([to, text])).slice(0, 16);
    const othersWords = exposed || turn.conversation.audience === 'shared';
    ctx.use('chat').announce({ id, turn, to, text, untrusted: othersWords });
    await briefly(RECEIPT_WAIT_MS, () => outbox.flush());

    const { status, problem } = outbox.deliveries(turn.id).find((delivery) => delivery.id === id)!;
    const held = status === 'pending' && ctx.use('host').role !== 'gateway';
    const why = held ? 'The gateway is not running. The message waits for `claw gateway start`.' : problem;
    return JSON.stringify({ message_id: id, channel: to.channel, status, problem: why });
  }

  ctx.add('tools', 'message', ({ action, channel, text = '' }, call) => {
    const chats = boundTo(call.turn.conversation.agent);
    const channels = [...new Set(chats.map((to) => to.channel))];
    if (action === 'channels') return JSON.stringify({ channels });
    if (channels.length === 0)
      throw new Error('You have no channel on which the owner has a private chat with you.');

    const wanted = channel?.toLowerCase() || (channels.length === 1 && channels[0]!.toLowerCase());
    const to = chats.find((chat) => chat.channel.toLowerCase() === wanted);
    if (!to) throw new Error(`Nothing was sent. Name one of your channels: ${channels.join(', ')}.`);
    return send(call, to, text);
  });
}
