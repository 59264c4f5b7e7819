// pi's messages as claw's, and back. Whatever comes from pi has its secrets masked here.
import type { AssistantMessage, Attachment, Message, ToolMessage, UserMessage } from '@claw/core';
import { imageType, MAX_IMAGE_BYTES } from '@claw/core/lib/conversation';
import type * as pi from '@earendil-works/pi-ai';
import type { PiAnswer } from './protocol.ts';

export interface MessageConverter {
  redact(this: void, text: string): string;
  saveImage(this: void, bytes: Buffer, mime: string): Attachment;
}

export function fromPi(message: pi.Message, reader: MessageConverter): Message | undefined {
  if (message.role === 'assistant') return answerFromPi(message, reader.redact);
  if (message.role === 'toolResult') return resultFromPi(message, reader);
  return message.role === 'user' ? { role: 'user', ...contentOf(message, reader) } : undefined;
}

/** What pi kept of a failed call is no message. */
export function answerFromPi(
  message: PiAnswer,
  redact: MessageConverter['redact'],
): AssistantMessage | undefined {
  const { content, usage, stopReason, provider, model, claw } = message;
  if (stopReason === 'error' || stopReason === 'aborted') return undefined;
  const masked = (_: string, value: unknown): unknown => (typeof value === 'string' ? redact(value) : value);
  const calls = content.filter((part) => part.type === 'toolCall');
  return {
    role: 'assistant',
    text: redact(textOf(content)),
    calls: calls.map(({ id, name, arguments: args }) => ({
      id,
      name,
      arguments: JSON.stringify(args, masked),
    })),
    model: claw?.model ?? `${provider}/${model}`,
    opaque: claw?.opaque,
    usage: {
      input: usage.input + usage.cacheRead + usage.cacheWrite,
      cached: usage.cacheRead,
      written: usage.cacheWrite || undefined,
      output: usage.output,
    },
  };
}

export function resultFromPi(message: pi.ToolResultMessage, reader: MessageConverter): ToolMessage {
  const { text, images } = contentOf(message, reader);
  return {
    role: 'tool',
    callId: message.toolCallId,
    text: text || '(no output)',
    images,
    failed: message.isError,
  };
}

export function answerToPi({ text, calls, usage, model, opaque }: AssistantMessage): Partial<PiAnswer> {
  const { input = 0, cached = 0, written = 0, output = 0 } = usage ?? {};
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
  return {
    content: [
      { type: 'text', text },
      ...calls.map(({ id, name, arguments: args }) => ({
        type: 'toolCall' as const,
        id,
        name,
        arguments: parseArguments(args),
      })),
    ],
    stopReason: calls.length > 0 ? 'toolUse' : 'stop',
    usage: {
      input: input - cached - written,
      cacheRead: cached,
      cacheWrite: written,
      output,
      totalTokens: input + output,
      cost,
    },
    claw: { model, opaque },
  };
}

/** Arguments that are no JSON object count as none, and pi tells the model what is missing. */
export function parseArguments(args: string): pi.ToolCall['arguments'] {
  try {
    return { ...JSON.parse(args) };
  } catch {
    return {};
  }
}

function contentOf(
  { content }: pi.UserMessage | pi.ToolResultMessage,
  reader: MessageConverter,
): Pick<UserMessage, 'text' | 'images'> {
  if (typeof content === 'string') return { text: reader.redact(content) };
  const images = content.flatMap((part) => {
    if (part.type !== 'image') return [];
    const bytes = Buffer.from(part.data, 'base64');
    const mime = imageType(bytes);
    return mime && bytes.length <= MAX_IMAGE_BYTES ? reader.saveImage(bytes, mime) : [];
  });
  return { text: reader.redact(textOf(content)), images };
}

function textOf(content: (pi.TextContent | pi.ImageContent | pi.ThinkingContent | pi.ToolCall)[]): string {
  return content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
}
