import { beginsTurn, type Body, type WireMessage } from './request.ts';

export type Ttl = '5m' | '1h';

/**
 * Sets the four breakpoints that the API allows. From each, it looks back only 20 blocks for something
 * cached, which one round of many calls exceeds. So the places where earlier requests ended are marked too.
 */
export function markForCache({ system, messages }: Body, ttl?: Ttl): void {
  const earlier = messages.slice(0, -1);
  const ends: (WireMessage | undefined)[] = [
    messages.at(-1),
    earlier.findLast(({ role }) => role === 'user'),
    // Older models forget a turn's thoughts when the next begins, so all after its start is then new.
    earlier.findLast(beginsTurn),
  ];
  // The system prompt's mark covers the tools, and serves the agent's other conversations too.
  for (const block of [system?.at(-1), ...ends.map((message) => message?.content.at(-1))]) {
    if (block) Object.assign(block, { cache_control: { type: 'ephemeral', ttl } });
  }
}
