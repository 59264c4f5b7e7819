// As much of OpenAI's Chat Completions as a command's model calls need: text in, and text out.
import type { Host, Message, ModelRequest } from '@claw/core';

type Content = string | { type: 'text'; text: string }[];
interface ChatRequest {
  stream?: boolean;
  messages: { role: 'system' | 'developer' | 'user' | 'assistant'; content: Content }[];
}

const TEXT_PART = { type: 'object', required: ['text'], properties: { text: { type: 'string' } } };
const CHAT_REQUEST = {
  type: 'object',
  required: ['messages'],
  properties: {
    tools: { type: 'array', maxItems: 0 },
    messages: {
      type: 'array',
      items: {
        type: 'object',
        required: ['role', 'content'],
        properties: {
          role: { enum: ['system', 'developer', 'user', 'assistant'] },
          content: { anyOf: [{ type: 'string' }, { type: 'array', items: TEXT_PART }] },
        },
      },
    },
  },
};

/** Reads a request's body, with its secrets masked. */
export function parseChatRequest(
  body: string,
  host: Host,
): Pick<ModelRequest, 'system' | 'messages'> & { stream?: boolean } {
  const request: ChatRequest = JSON.parse(body);
  const problems = host.validate(CHAT_REQUEST, request);
  if (problems.length > 0) throw new Error(`Only text messages are taken: ${problems.join('; ')}`);

  const system: string[] = [];
  const messages: Message[] = [];
  for (const { role, content } of request.messages) {
    const text = host.redact(
      typeof content === 'string' ? content : content.map((part) => part.text).join('\n'),
    );
    if (role === 'user') messages.push({ role, text });
    else if (role === 'assistant') messages.push({ role, text, calls: [], model: '' });
    else system.push(text);
  }
  if (messages[0]?.role !== 'user') throw new Error('The messages must begin with one from the user.');
  return { system: system.join('\n\n'), messages, stream: request.stream };
}

export function formatCompletion(model: string, content: string, stream?: boolean): string {
  const json = JSON.stringify({
    id: `chatcmpl-${crypto.randomUUID()}`,
    object: stream ? 'chat.completion.chunk' : 'chat.completion',
    created: Math.floor(Date.now() / 1000),
    model,
    choices: [
      { index: 0, [stream ? 'delta' : 'message']: { role: 'assistant', content }, finish_reason: 'stop' },
    ],
  });
  return stream ? `data: ${json}\n\ndata: [DONE]\n\n` : json;
}
