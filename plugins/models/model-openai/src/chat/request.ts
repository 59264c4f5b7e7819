import type { AssistantMessage, Attachment, ModelRequest } from '@claw/core';
import { NO_ANSWER, NO_MESSAGE, NO_OUTPUT, WireCalls } from '@claw/core/lib/provider';
import type { ChatCompletionCreateParamsStreaming } from 'openai/resources/chat/completions';
import { imageUrl } from '../images.ts';
import { plainSchema } from '../schema.ts';
import type { Opaque } from './answer.ts';
import type { Quirks } from './quirks.ts';

type Part =
  | { type: 'text'; text: string; cache_control?: object }
  | { type: 'image_url'; image_url: { url: string } };

interface WireMessage {
  role: string;
  content: string | Part[] | null;
  [field: string]: unknown;
}

const CALL_ID = /^[\w.:-]{1,40}$/;
/** Gemini takes this in place of a signature, for calls that another model made. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } };

/** `author` is the model as `provider/id`. It gets back only the opaque data that it wrote itself. */
export async function requestBody(
  model: string,
  author: string,
  request: ModelRequest,
  quirks: Quirks,
): Promise<ChatCompletionCreateParamsStreaming> {
  const messages = await wireMessages(request, author, quirks);
  if (quirks.cacheMarks) for (const message of [messages[0], messages.at(-1)]) markForCache(message!);
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: 'function' as const,
    function: { name, description, parameters: plainSchema(parameters) },
  }));
  return {
    model,
    messages: messages as ChatCompletionCreateParamsStreaming['messages'],
    tools: tools.length > 0 ? tools : undefined,
    stream: true,
    stream_options: quirks.usage ? { include_usage: true } : undefined,
    [quirks.maxTokensField]: quirks.maxTokens,
  };
}

/** A low estimate, for telling that a request cannot have fitted. */
export function roughTokens({ system, messages, tools }: ModelRequest): number {
  const said = messages.map((message) => [message.text, 'calls' in message ? message.calls : []]);
  return Buffer.byteLength(JSON.stringify([system, said, tools])) / 4.5;
}

async function wireMessages(
  { system, messages }: ModelRequest,
  author: string,
  quirks: Quirks,
): Promise<WireMessage[]> {
  const wire: WireMessage[] = system ? [{ role: 'system', content: system.toWellFormed() }] : [];
  const calls = new WireCalls(CALL_ID);
  // Only a user message may hold images, so those of tool results wait until the round's last result.
  let waiting: Part[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'assistant') {
      wire.push(assistantMessage(message, message.model === author, calls, quirks));
      continue;
    }
    const text = message.text.toWellFormed();
    const images = await Promise.all((message.images ?? []).map(imagePart));
    if (message.role === 'user') {
      const parts = [...waiting.splice(0), ...(text.trim() ? [textPart(text)] : []), ...images];
      wire.push({ role: 'user', content: contentOf(parts) });
      continue;
    }
    wire.push({ role: 'tool', tool_call_id: calls.idOf(message.callId), content: text || NO_OUTPUT });
    if (images.length > 0)
      waiting.push(textPart(`Images in the result of ${calls.idOf(message.callId)}:`), ...images);
    if (waiting.length > 0 && (messages[index + 1]?.role ?? 'assistant') === 'assistant') {
      wire.push({ role: 'user', content: contentOf(waiting) });
      waiting = [];
    }
  }
  return wire;
}

function assistantMessage(
  message: AssistantMessage,
  own: boolean,
  wireCalls: WireCalls,
  quirks: Quirks,
): WireMessage {
  const stored = message.opaque as Opaque | undefined;
  const opaque = own && stored?.version === 1 ? stored : undefined;
  const calls = message.calls
    .map((call) => wireCalls.add(call))
    .map(({ id, ...called }, index) => ({
      ...(quirks.signatures && index === 0 && { extra_content: UNSIGNED }),
      ...opaque?.calls?.[index],
      id,
      type: 'function',
      function: called,
    }));
  return {
    role: 'assistant',
    content: message.text.toWellFormed() || (calls.length > 0 ? null : NO_ANSWER),
    tool_calls: calls.length > 0 ? calls : undefined,
    ...(quirks.reasoning && { reasoning_content: opaque?.reasoning ?? '' }),
    ...opaque?.message,
  };
}

async function imagePart(attachment: Attachment): Promise<Part> {
  const image = await imageUrl(attachment);
  return typeof image === 'string' ? textPart(image) : { type: 'image_url', image_url: image };
}

function textPart(text: string): Part {
  return { type: 'text', text };
}

/** A plain string where that will do, since some servers for text-only models take nothing else. */
function contentOf(parts: Part[]): string | Part[] {
  if (!parts.every((part) => part.type === 'text')) return parts;
  return parts.map(({ text }) => text).join('\n\n') || NO_MESSAGE;
}

function markForCache(message: WireMessage): void {
  if (typeof message.content !== 'string') return;
  message.content = [{ type: 'text', text: message.content, cache_control: { type: 'ephemeral' } }];
}
