// A model may hold its turn to be over once its tools have run, and say nothing. The same request gets the same.
import type { AssistantMessage, Message } from '@claw/core';
import { isModelError } from '@claw/core/lib';

const NO_REPLY = '[The model ended its turn without a reply.]';
const ASK_FOR_REPLY: Message[] = [
  { role: 'assistant', text: '(no answer)', calls: [], model: '' },
  { role: 'user', text: '<claw>The user has had no reply yet. Give your final reply now.</claw>' },
];

export function isEmptyAfterCalls(error: unknown, messages: Message[]): boolean {
  return isModelError(error) && error.sign === 'empty' && stepsOfTurn(messages).length > 0;
}

export function askingForReply(messages: Message[]): Message[] {
  return [...messages, ...ASK_FOR_REPLY];
}

/** What the model said last while it worked, in place of the reply that it will not give. */
export function lastWord(model: string, messages: Message[]): AssistantMessage {
  const text = stepsOfTurn(messages).findLast((step) => step.text.trim())?.text ?? NO_REPLY;
  return { role: 'assistant', text, calls: [], model };
}

/** The model's messages with calls since it last gave an answer. */
function stepsOfTurn(messages: Message[]): AssistantMessage[] {
  const own = messages.filter((message) => message.role === 'assistant');
  return own.slice(own.findLastIndex(({ calls }) => calls.length === 0) + 1);
}
