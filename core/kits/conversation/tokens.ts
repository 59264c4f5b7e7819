import type { Message, ModelRequest, Usage } from '../../contracts/index.ts';

/** So much of one standing file goes into the prompt. */
export const MAX_FILE_CHARACTERS = 20_000;
const TOKENS_PER_IMAGE = 1200;

/** A high estimate for English, and a fair one for code and for Chinese or Japanese. */
export function tokensIn(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 3.5);
}

export function tokensOf(message: Message): number {
  const text = 4 + tokensIn(message.text);
  if (message.role === 'assistant') return text + tokensIn(JSON.stringify([message.calls, message.opaque]));
  const note = (message.role === 'user' && message.note) || '';
  return text + tokensIn(note) + (message.images?.length ?? 0) * TOKENS_PER_IMAGE;
}

export function totalTokens(messages: Message[]): number {
  return messages.reduce((sum, message) => sum + tokensOf(message), 0);
}

export function promptTokens({ system, tools }: Pick<ModelRequest, 'system' | 'tools'>): number {
  return tokensIn(system) + tokensIn(JSON.stringify(tools));
}

export function totalUsage(messages: Message[]): Usage {
  const total: Usage = { input: 0, cached: 0, output: 0 };
  for (const message of messages) {
    if (message.role !== 'assistant' || !message.usage) continue;
    for (const key of ['input', 'cached', 'output'] as const) total[key] += message.usage[key];
    if (message.usage.written) total.written = (total.written ?? 0) + message.usage.written;
  }
  return total;
}
