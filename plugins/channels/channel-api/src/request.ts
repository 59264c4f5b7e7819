import { hash } from 'node:crypto';
import type { Host, Inbound } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { imageType } from '@claw/core/lib/conversation';
import { ApiError, invalidRequest } from './errors.ts';

interface ContentPart {
  type: string;
  text?: string;
  image_url?: { url: string };
}

interface RequestBody {
  model: string;
  messages: { role: string; content?: string | ContentPart[] }[];
  user?: string | null;
  stream?: boolean | null;
  stream_options?: { include_usage?: boolean } | null;
}

// Settings for a model, such as `temperature` and `tools`, are the agent's own business and are ignored.
const BODY_SCHEMA = {
  type: 'object',
  required: ['model', 'messages'],
  properties: {
    model: { type: 'string' },
    messages: { type: 'array', items: { type: 'object', required: ['role'] } },
    user: { type: ['string', 'null'], maxLength: 256 },
    stream: { type: ['boolean', 'null'] },
    n: { type: ['integer', 'null'], maximum: 1 },
  },
};

const MESSAGE_SCHEMA = {
  type: 'object',
  required: ['content'],
  properties: {
    content: {
      type: ['string', 'array'],
      items: {
        type: 'object',
        required: ['type'],
        properties: {
          text: { type: 'string' },
          image_url: { type: 'object', required: ['url'], properties: { url: { type: 'string' } } },
        },
      },
    },
  },
};

export interface ChatRequest {
  message: Inbound;
  model: string;
  stream: boolean;
  includeUsage: boolean;
  /** It has an `Idempotency-Key`, so sending it again starts no second turn. */
  repeatable: boolean;
}

/** Turns a request into the one message that claw takes from it, or throws an `ApiError`. */
export async function readRequest(request: Request, host: Host): Promise<ChatRequest> {
  function check(schema: object, value: unknown, what: string): void {
    const problems = host.validate(schema, value);
    if (problems.length > 0)
      throw invalidRequest(`${what} is not valid: ${oneLine(problems.join('; '), 300)}`);
  }

  const body = (await request.json().catch(() => {
    throw invalidRequest('The body must be JSON.');
  })) as RequestBody;
  check(BODY_SCHEMA, body, 'The request');
  const { model, messages, user } = body;
  if (!host.agents().includes(model)) {
    const fix = `"model" names an agent: ${host.agents().join(', ')}.`;
    throw new ApiError(404, 'model_not_found', `There is no agent "${oneLine(model, 80)}". ${fix}`);
  }

  const newest = messages.findLast(({ role }) => role === 'user');
  if (!newest) throw invalidRequest('"messages" needs a message with the role "user".');
  check(MESSAGE_SCHEMA, newest, 'The newest user message');
  const parts =
    typeof newest.content === 'string' ? [{ type: 'text', text: newest.content }] : newest.content!;
  const key = request.headers.get('idempotency-key');

  return {
    model,
    stream: !!body.stream,
    includeUsage: !!body.stream_options?.include_usage,
    repeatable: !!key,
    message: {
      // Each request is a chat of its own, so what is sent there can reach no other client.
      chat: key ? digest([key, model, user, parts]) : crypto.randomUUID(),
      id: '1',
      direct: true,
      sender: { id: 'owner', name: 'owner' },
      text: parts.flatMap(({ type, text = '' }) => (type === 'text' ? text : [])).join('\n'),
      files: parts.filter(({ type }) => type !== 'text').map(imageOf),
      local: { agent: model, conversation: user || undefined },
    },
  };
}

function imageOf({ type, image_url: image }: ContentPart): NonNullable<Inbound['files']>[number] {
  if (type !== 'image_url' || !image)
    throw invalidRequest(`A message takes "text" and "image_url" parts, not "${oneLine(type, 40)}".`);
  const [start] = /^data:[^,]*;base64,/i.exec(image.url) ?? [];
  if (!start) throw invalidRequest('Send an image as a base64 data: URL. Other URLs are not fetched.');
  const bytes = Buffer.from(image.url.slice(start.length), 'base64');
  const mime = imageType(bytes);
  if (!mime) throw invalidRequest('An image must be PNG, JPEG, GIF or WebP.');
  return { name: mime.replace('/', '.'), load: async () => bytes };
}

function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 32);
}
