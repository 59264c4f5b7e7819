// A strict fake of Anthropic's Messages API on loopback, with a prompt cache that follows the documented rules.
import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { json as readJson } from 'node:stream/consumers';
import {
  type Block,
  isThought,
  type MessagesRequest,
  refusalOf,
  type Rules,
  signatureOf,
  tokensOf,
  turnStart,
  unmarked,
} from './anthropic-rules.ts';
import {
  type Answer,
  argumentsOf,
  type Failure,
  halves,
  json,
  Script,
  seal,
  serveModel,
  stream,
} from './model-server.ts';

export interface AnthropicOptions extends Rules {
  /** Without it, any key is accepted. */
  apiKey?: string;
  /** The ids on offer. Without it, any id is accepted. */
  models?: string[];
}

/** As an answer's `reasoning`, it makes a redacted block. */
export const REDACTED = '(redacted)';
const LOOK_BACK = 20;
const STOPS: Record<string, string> = { length: 'max_tokens', content_filter: 'refusal' };
const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

export async function startAnthropic(options: AnthropicOptions = {}) {
  const requests: MessagesRequest[] = [];
  const headers: IncomingMessage['headers'][] = [];
  const script = new Script<MessagesRequest>();
  const cache = new Set<string>();
  const describe = (id: string) => ({
    type: 'model',
    id,
    lifecycle: 'active',
    max_input_tokens: options.window ?? 200_000,
  });
  const unknownModel = (id: string): Failure | undefined =>
    options.models && !options.models.includes(id) ? { status: 404, error: `model: ${id}` } : undefined;

  async function answer(body: MessagesRequest, response: ServerResponse) {
    const reply = unknownModel(body.model) ?? refusalOf(body, options) ?? (await script.next(body));
    if ('status' in reply) return fail(response, reply);
    if ('chunks' in reply) return stream(response, reply);
    return stream(response, { chunks: eventsOf(reply, body, options, useCache(cache, body, options)) });
  }

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const route = `${request.method} ${request.url!.split('?')[0]}`;
    const body = route === 'POST /v1/messages' && ((await readJson(request)) as MessagesRequest);
    headers.push(request.headers);
    if (body) requests.push(body);
    const { 'x-api-key': key, 'anthropic-version': version } = request.headers;
    if (!key || key !== (options.apiKey ?? key))
      return fail(response, { status: 401, error: 'invalid x-api-key' });
    if (version !== '2023-06-01')
      return fail(response, { status: 400, error: 'anthropic-version: header is required' });

    if (body) return answer(body, response);
    if (route === 'GET /v1/models')
      return json(response, 200, { data: (options.models ?? ['test-model']).map(describe), has_more: false });
    const id = /^GET \/v1\/models\/(.+)/.exec(route)?.[1];
    if (id && !unknownModel(id)) return json(response, 200, describe(id));
    return fail(response, { status: 404, error: 'Not found' });
  }

  const { origin, close } = await serveModel(serve, fail);
  return { url: origin, requests, headers, script: script.add, always: script.always, close };
}

/** Each mark stores the prefix up to it, and finds the longest stored one that ends within 20 blocks before it. */
function useCache(cache: Set<string>, request: MessagesRequest, { thinks }: Rules) {
  const start = thinks === 'budget' ? turnStart(request) : 0;
  const said = request.messages.flatMap(({ content }, index) =>
    content.filter((block) => index >= start || !isThought(block)),
  );
  const system = [...(request.tools ?? []), ...(request.system ?? [])] as Block[];
  let [key, tokens] = [request.model, 0];
  const prefixes = [...system, ...said].map((block, index) => {
    // A change of thinking loses the messages, but not the system prompt.
    key = seal(key, unmarked(block), index >= system.length && request.thinking);
    return { key, tokens: (tokens += tokensOf(block)), marked: !!block.cache_control };
  });

  let [read, stored] = [0, 0];
  for (const [index, prefix] of prefixes.entries()) {
    if (!prefix.marked) continue;
    const near = prefixes.slice(Math.max(0, index + 1 - LOOK_BACK), index + 1);
    read = Math.max(read, near.findLast((each) => cache.has(each.key))?.tokens ?? 0);
    stored = prefix.tokens;
  }
  for (const prefix of prefixes) if (prefix.marked) cache.add(prefix.key);
  return {
    input_tokens: tokens - stored,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: stored - read,
  };
}

function eventsOf(answer: Answer, request: MessagesRequest, rules: Rules, usage: object): object[] {
  const { reasoning, text, calls = [], finish } = answer;
  const blocks: [block: object, ...deltas: object[]][] = [];
  // A model with a budget thinks only when it is asked to. The others do unless they are asked not to.
  const thinks =
    rules.thinks === 'budget' ? request.thinking?.type === 'enabled' : request.thinking?.type !== 'disabled';
  const sign = (thought: string) => signatureOf(thought, request, request.messages.length, rules);
  if (thinks && reasoning === REDACTED) blocks.push([{ type: 'redacted_thinking', data: sign('') }]);
  else if (thinks && reasoning !== undefined) {
    blocks.push([
      { type: 'thinking', thinking: '', signature: '' },
      ...halves(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking })),
      { type: 'signature_delta', signature: sign(reasoning) },
    ]);
  }
  if (text)
    blocks.push([
      { type: 'text', text: '' },
      ...halves(text).map((each) => ({ type: 'text_delta', text: each })),
    ]);
  for (const [name, args] of calls) {
    const pieces = ['', ...halves(argumentsOf(args).replace(/^{}$/, ''))];
    blocks.push([
      {
        type: 'tool_use',
        id: `toolu_${randomUUID().slice(-12)}`,
        name,
        input: {},
        caller: { type: 'direct' },
      },
      ...pieces.map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    ]);
  }

  const message = {
    id: `msg_${randomUUID()}`,
    type: 'message',
    role: 'assistant',
    model: request.model,
    content: [],
  };
  const stop_reason = STOPS[finish ?? ''] ?? finish ?? (calls[0] ? 'tool_use' : 'end_turn');
  return [
    { type: 'message_start', message: { ...message, usage: { ...usage, output_tokens: 1 } } },
    { type: 'ping' },
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    {
      type: 'message_delta',
      delta: { stop_reason },
      usage: { input_tokens: null, output_tokens: tokensOf(answer) },
    },
    { type: 'message_stop' },
  ];
}

function fail(response: ServerResponse, { status, error = 'Something went wrong.', headers }: Failure) {
  const details = typeof error === 'string' ? { message: error } : error;
  json(
    response,
    status,
    { type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', ...details } },
    headers,
  );
}
