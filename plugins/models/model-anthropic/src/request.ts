import type {
  Base64ImageSource,
  ContentBlockParam,
  ImageBlockParam,
  MessageCreateParamsStreaming,
  TextBlockParam,
  Tool,
} from '@anthropic-ai/sdk/resources/messages';
import type { Message, ModelRequest, ToolMessage, ToolSpec, UserMessage } from '@claw/core';
import { keepingDigits } from '@claw/core/lib';
import { MAX_IMAGE_BYTES } from '@claw/core/lib/conversation';
import { NO_MESSAGE, NO_OUTPUT, readImage, type Replay, WireCalls } from '@claw/core/lib/provider';
import type { Thought } from './answer.ts';

export interface WireMessage {
  role: 'user' | 'assistant';
  content: ContentBlockParam[];
}

export interface Body extends MessageCreateParamsStreaming {
  system?: TextBlockParam[];
  messages: WireMessage[];
}

const CALL_ID = /^[\w-]{1,64}$/;

export async function requestBody(
  model: string,
  maxTokens: number,
  { system, messages, tools }: ModelRequest,
  replay: Replay,
): Promise<Body> {
  const wire: WireMessage[] = [];
  const calls = new WireCalls(CALL_ID);
  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    // The results of a round, and whatever the user said meanwhile, are one message.
    if (wire.at(-1)?.role !== role) wire.push({ role, content: [] });
    wire.at(-1)!.content.push(...(await blocksOf(message, replay, calls)));
  }
  return {
    model,
    max_tokens: maxTokens,
    system: system.trim() ? [textBlock(system)] : undefined,
    tools: tools.length > 0 ? tools.map(toolOf) : undefined,
    messages: wire,
    stream: true,
  };
}

/** To the API, a turn goes on for as long as the user's messages bring results. */
export function beginsTurn({ role, content }: WireMessage): boolean {
  return role === 'user' && content[0]?.type !== 'tool_result';
}

async function blocksOf(message: Message, replay: Replay, calls: WireCalls): Promise<ContentBlockParam[]> {
  if (message.role === 'user') return contentOf(message, NO_MESSAGE);
  if (message.role === 'tool') {
    const content = await contentOf(message, NO_OUTPUT);
    // An error may hold only text.
    const is_error = (message.failed && content.every(({ type }) => type === 'text')) || undefined;
    return [{ type: 'tool_result', tool_use_id: calls.idOf(message.callId), content, is_error }];
  }
  return replay.pieces<Thought>(message).map((piece) => {
    if ('thought' in piece) return piece.thought;
    if ('text' in piece) return textBlock(piece.text);
    const { id, name, arguments: args } = calls.add(piece.call);
    return { type: 'tool_use', id, name, input: JSON.parse(args, wellFormed) };
  });
}

async function contentOf(
  { text, images = [] }: UserMessage | ToolMessage,
  blank: string,
): Promise<(TextBlockParam | ImageBlockParam)[]> {
  const read = await Promise.all(images.map((image) => readImage(image, MAX_IMAGE_BYTES)));
  const parts = [...read, ...(text.trim() ? [text] : [])];
  return (parts.length > 0 ? parts : [blank]).map((part) => {
    if (typeof part === 'string') return textBlock(part);
    const media_type = part.mime as Base64ImageSource['media_type'];
    return { type: 'image', source: { type: 'base64', media_type, data: part.data } };
  });
}

/** The API refuses a choice between shapes at the top of a schema. claw checks the arguments itself. */
function toolOf({ name, description, parameters }: ToolSpec): Tool {
  const choices = { anyOf: undefined, oneOf: undefined, allOf: undefined };
  return { name, description, input_schema: { ...parameters, ...choices, type: 'object' } };
}

function textBlock(text: string): TextBlockParam {
  return { type: 'text', text: text.toWellFormed() };
}

/** An escape in a call's arguments can spell half of a surrogate pair, which the API refuses. */
function wellFormed(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === 'string' ? value.toWellFormed() : keepingDigits(value, context);
}
