import type { History, Message } from '@claw/core';
import { clip, tokensIn } from '@claw/core/lib';

/** An estimate. Text as dense as a token a byte costs 3.5 times as much. */
const MOST_TOKENS = 650;
const MOST_MESSAGES = 60;
const MOST_CHARACTERS_EACH = 600;

/** The last things said in a conversation, at a cost that does not grow with its length. */
export function tailOf(history: History, conversation: string): string {
  const lines: string[] = [];
  let tokens = 0;
  for (const { message } of Iterator.from(history.recent(conversation, history.start(conversation))).take(
    MOST_MESSAGES,
  )) {
    const line = clip(lineFor(message), MOST_CHARACTERS_EACH);
    tokens += tokensIn(line);
    if (tokens > MOST_TOKENS) break;
    if (line) lines.unshift(line);
  }
  return lines.join('\n');
}

function lineFor(message: Message): string {
  if (message.role === 'tool') return '';
  if (message.role === 'assistant') return message.text && `You: ${message.text}`;
  return message.text
    ? `${message.origin === 'owner' ? 'Owner' : 'Automatic'}: ${message.text}`
    : (message.note ?? '');
}
