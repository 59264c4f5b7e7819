import type { Message, ToolCall, ToolMessage, UserMessage } from '../../contracts/index.ts';

const OUTCOME_UNKNOWN =
  'Outcome unknown: this call was cut off, and it may or may not have taken effect. Check before you repeat it.';

/**
 * Turns stored messages into ones that every provider accepts: they begin with the user, no two user
 * messages are neighbours, none is empty, and each call is followed by exactly one result, in order.
 */
export function repair(stored: readonly Message[]): Message[] {
  const messages: Message[] = [];
  for (const [index, message] of stored.entries()) {
    if (message.role === 'user') addUser(messages, message);
    if (message.role !== 'assistant' || messages.length === 0) continue;
    if (message.text.trim() === '' && message.calls.length === 0) continue;

    const results = resultsAfter(stored, index);
    messages.push(message);
    for (const { id } of message.calls) messages.push(results.get(id) ?? unknownResult(id));
  }
  return messages;
}

export function unknownResult(callId: string): ToolMessage {
  return { role: 'tool', callId, text: OUTCOME_UNKNOWN, failed: true, outcome: 'unknown' };
}

/** The calls of the newest answer that have no result, if only results follow it. */
export function openCalls(messages: readonly Message[]): ToolCall[] {
  const index = messages.findLastIndex(({ role }) => role !== 'tool');
  const answer = messages[index];
  if (answer?.role !== 'assistant') return [];
  const results = resultsAfter(messages, index);
  return answer.calls.filter(({ id }) => !results.has(id));
}

/** The results that follow the message at `index`, by call id. */
function resultsAfter(stored: readonly Message[], index: number): Map<string, ToolMessage> {
  const results = new Map<string, ToolMessage>();
  for (let next = stored[++index]; next?.role === 'tool'; next = stored[++index])
    results.set(next.callId, next);
  return results;
}

function addUser(messages: Message[], { note, text, images = [] }: UserMessage): void {
  const said = [note && `<claw>${note}</claw>`, text].filter(Boolean).join('\n');
  if (said.trim() === '' && images.length === 0) return;

  const previous = messages.at(-1)?.role === 'user' ? (messages.pop() as UserMessage) : undefined;
  messages.push({
    role: 'user',
    text: previous ? `${previous.text}\n\n${said}` : said,
    images: [...(previous?.images ?? []), ...images],
  });
}
