// What the fakes of model APIs share. The benchmark uses it too, so it must not import vitest.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Answer {
  text?: string;
  /** Arguments given as a string are sent as they are, so they may be broken. */
  calls?: [name: string, args: object | string][];
  reasoning?: string;
  /** In the words of Chat Completions, such as `length`, or in the API's own. */
  finish?: string;
}

export interface Failure {
  status: number;
  error?: string | { message: string; [field: string]: unknown };
  headers?: Record<string, string>;
  /** The whole body, for a server that wraps its error in its own way. */
  body?: object;
}

/** Stream events exactly as given: an object as `data`, a string as it is. `end` is how the stream stops. */
interface Raw {
  chunks: Iterable<object | string> | AsyncIterable<object | string>;
  end?: 'done' | 'silently' | 'reset';
}

type Fixed = string | NonNullable<Answer['calls']> | Answer | Failure | Raw;
export type ScriptedReply<Request> = Fixed | ((request: Request) => Fixed | Promise<Fixed>);

export class Script<Request> {
  readonly #queue: ScriptedReply<Request>[] = [];
  #standing: ScriptedReply<Request> = 'ok';

  /** Queues replies. A refused request takes none. */
  add = (...replies: ScriptedReply<Request>[]) => void this.#queue.push(...replies);
  /** Sets what is said once the queue is empty. */
  always = (reply: ScriptedReply<Request>) => void (this.#standing = reply);

  async next(request: Request): Promise<Answer | Failure | Raw> {
    const next = this.#queue.shift() ?? this.#standing;
    const reply = typeof next === 'function' ? await next(request) : next;
    if (typeof reply === 'string') return { text: reply };
    return Array.isArray(reply) ? { calls: reply } : reply;
  }
}

export async function serveModel(
  serve: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
  fail: (response: ServerResponse, failure: Failure) => void,
) {
  const server = createServer((request, response) => {
    serve(request, response).catch((error: Error) => {
      if (response.headersSent) response.destroy();
      else fail(response, { status: 400, error: `The fake could not answer: ${error.message}` });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

export function json(response: ServerResponse, status: number, body: object, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

/** An object with a `type` is an event of that name. */
export async function stream(response: ServerResponse, { chunks, end = 'done' }: Raw, done = '') {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for await (const chunk of chunks) {
    const name = typeof chunk === 'object' && 'type' in chunk ? `event: ${chunk.type as string}\n` : '';
    response.write(typeof chunk === 'string' ? chunk : `${name}data: ${JSON.stringify(chunk)}\n\n`);
  }
  if (end === 'reset') response.write(':\n\n', () => response.destroy());
  else response.end(end === 'done' ? done : '');
}

export function halves(text = ''): string[] {
  const characters = Array.from(text);
  const first = characters.splice(0, characters.length / 2);
  return [first.join(''), characters.join('')].filter(Boolean);
}

export function argumentsOf(args: object | string): string {
  return typeof args === 'string' ? args : JSON.stringify(args);
}

/** Stands for a signature: it holds only for exactly these facts. */
export function seal(...facts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(facts)).digest('base64');
}

export function hasLoneSurrogate(body: object): boolean {
  return /(?<!\\)\\ud[89a-f]/.test(JSON.stringify(body));
}

export function imageTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 4);
  const starts = { png: '89504e47', jpeg: 'ffd8ff', gif: '47494638', webp: '52494646' };
  return Object.entries(starts).find(([, hex]) => start.startsWith(hex))?.[0];
}

/** The first rule that finds fault gives the refusal. Words alone mean HTTP 400. */
export function firstRefusal<Request, Options>(
  rules: ((request: Request, options: Options) => string | Failure | false | undefined)[],
  request: Request,
  options: Options,
): Failure | undefined {
  for (const rule of rules) {
    const found = rule(request, options);
    if (found) return typeof found === 'string' ? { status: 400, error: found } : found;
  }
  return undefined;
}
