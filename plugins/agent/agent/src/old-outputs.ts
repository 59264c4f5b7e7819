import type { Message } from '@claw/core';
import { tokensOf, totalTokens } from '@claw/core/lib/conversation';

const DROPPED = '[This output was dropped to make room. Call the tool again if you need it.]';

/** Blanks the oldest tool results, never the newest message, until the messages fit. For a very long turn. */
export function dropOldToolOutputs(messages: Message[], budget: number): Message[] {
  let excess = totalTokens(messages) - budget;
  return messages.map((message, index) => {
    if (excess <= 0 || message.role !== 'tool' || index === messages.length - 1) return message;
    const blank = { ...message, text: DROPPED, images: [] };
    const saved = tokensOf(message) - tokensOf(blank);
    if (saved <= 0) return message;
    excess -= saved;
    return blank;
  });
}
