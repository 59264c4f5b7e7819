import { hash } from 'node:crypto';
import type { ModelRequest, ToolMessage, UserMessage } from '@claw/core';
import { NO_MESSAGE, NO_OUTPUT, type Piece, type Replay, WireCalls } from '@claw/core/lib/provider';
import type {
  ResponseCreateParamsStreaming,
  ResponseInputImage,
  ResponseInputItem,
  ResponseInputText,
} from 'openai/resources/responses/responses';
import { imageUrl } from '../images.ts';
import { plainSchema } from '../schema.ts';
import type { Fields, Thought } from './answer.ts';

type Part = ResponseInputText | ResponseInputImage;

const CALL_ID = /^[\w-]{1,64}$/;

export async function requestBody(
  request: ModelRequest,
  replay: Replay,
): Promise<ResponseCreateParamsStreaming> {
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: 'function' as const,
    name,
    description,
    parameters: plainSchema(parameters),
    // Left out, it means strict, which would make every optional argument a required one.
    strict: false,
  }));
  return {
    instructions: request.system.toWellFormed() || undefined,
    input: await itemsOf(request, replay),
    tools: tools.length > 0 ? tools : undefined,
    prompt_cache_key: request.cacheKey && digest(request.cacheKey),
    store: false,
    stream: true,
  };
}

async function itemsOf({ messages }: ModelRequest, replay: Replay): Promise<ResponseInputItem[]> {
  const items: ResponseInputItem[] = [];
  const calls = new WireCalls(CALL_ID);
  for (const message of messages) {
    if (message.role === 'assistant') {
      items.push(...replay.pieces<Thought, Fields>(message).map((piece) => itemOf(piece, calls)));
    } else if (message.role === 'user') {
      items.push({ role: 'user', content: await contentOf(message, NO_MESSAGE) });
    } else {
      const output = await contentOf(message, NO_OUTPUT);
      items.push({ type: 'function_call_output', call_id: calls.idOf(message.callId), output });
    }
  }
  return items;
}

function itemOf(piece: Piece<Thought, Fields>, calls: WireCalls): ResponseInputItem {
  if ('thought' in piece) return piece.thought;
  const { id, phase } = piece.fields ?? {};
  if ('call' in piece) {
    const { id: call_id, ...called } = calls.add(piece.call);
    return { type: 'function_call', id, call_id, ...called };
  }
  if (!id) return { role: 'assistant', phase, content: piece.text };
  const content = [{ type: 'output_text' as const, text: piece.text, annotations: [] }];
  return { type: 'message', id, role: 'assistant', status: 'completed', phase, content };
}

async function contentOf(
  { text, images = [] }: UserMessage | ToolMessage,
  blank: string,
): Promise<string | Part[]> {
  const said = text.trim() && text.toWellFormed();
  if (images.length === 0) return said || blank;
  const parts = [...(said ? [said] : []), ...(await Promise.all(images.map(imageUrl)))];
  return parts.map((part) =>
    typeof part === 'string'
      ? { type: 'input_text', text: part }
      : { type: 'input_image', image_url: part.url, detail: 'auto' },
  );
}

/** A cache key may name a chat or a person, and OpenAI takes at most 64 characters. */
function digest(text: string): string {
  return hash('sha256', text, 'base64url');
}
