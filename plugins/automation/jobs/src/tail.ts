import type { History, Message } from '@claw/core';
import { clip } from '@claw/core/lib';
import { tokensIn } from '@claw/core/lib/conversation';

/** An estimate. Text as dense as a token a byte costs 3.5 times as much. */
const MAX_TOKENS = 650;
const MAX_MESSAGES = 60;
const MAX_MESSAGE_CHARS = 600;

/** The last things said in a conversation, at a cost that does not grow with its length. */
export function tailOf(history: History, conversation: string): string {
  const lines: string[] = [];
  let tokens = 0;
  for (const { message } of Iterator.from(history.recent(conversation, history.start(conversation))).take(
    MAX_MESSAGES,
  )) {
    const line = clip(lineFor(message), MAX_MESSAGE_CHARS);
    tokens += tokensIn(line);
    if (tokens > MAX_TOKENS) break;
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
