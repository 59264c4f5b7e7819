import type { Address, Delivery, Input } from '../../contracts/index.ts';
import { oneLine } from '../../lib/format.ts';

/** Equal for equal addresses. */
export function addressKey({ channel, chat, thread }: Address): string {
  return JSON.stringify([channel, chat, thread]);
}

/** The distinct chats that these inputs came from. */
export function replyAddresses(inputs: readonly Input[]): Address[] {
  const addresses = inputs.flatMap(({ replyTo }) => replyTo ?? []);
  return [...new Map(addresses.map((address) => [addressKey(address), address])).values()];
}

/** The outbox holds notices at this address until the owner next opens a terminal. */
export const NEXT_TERMINAL: Readonly<Address> = { channel: 'terminal', chat: 'owner' };

/** No terminal has this address, so the channel hands it to any that is open, or else to the owner's notices. */
export const WHEREVER_THE_OWNER_IS: Readonly<Address> = { channel: 'terminal', chat: 'any' };

/** The delivery that speaks for a turn: the last that has not arrived, or else the first. */
export function worstDelivery(deliveries: Delivery[]): Delivery | undefined {
  return deliveries.findLast(({ status }) => status !== 'delivered') ?? deliveries[0];
}

/** What an input's turn is about, to follow "working on". */
export function describeWork({ purpose, origin, text }: Input): string {
  if (purpose) return purpose;
  if (origin !== 'owner' && origin !== 'guest') return 'a task in the background';
  return text.trim() ? `"${oneLine(text, 60)}"` : 'the last message';
}
