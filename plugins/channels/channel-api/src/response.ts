import type { Usage } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { ApiError } from './errors.ts';
import type { ChatRequest } from './request.ts';

/** Well inside the minute after which proxies commonly drop a silent connection. */
const KEEP_ALIVE_MS = 10_000;

export interface TurnAnswer {
  content: string;
  usage?: Usage;
}

/** Runs the turn, telling of its progress. It throws an `ApiError` when there is no answer. */
export type RunTurn = (onProgress: (text: string) => void) => Promise<TurnAnswer>;

export async function wholeResponse(request: ChatRequest, runTurn: RunTurn): Promise<Response> {
  const { content, usage } = await runTurn(() => undefined);
  const message = { role: 'assistant', content, refusal: null };
  return Response.json({
    ...envelope(request, 'chat.completion'),
    choices: [{ index: 0, message, logprobs: null, finish_reason: 'stop' }],
    usage: usageOf(usage),
  });
}

/**
 * Until a turn ends, any text may turn out to be narration or a failed attempt, and a stream cannot take
 * text back. So progress goes out as `reasoning_content`, and only the finished answer as `content`.
 * The headers wait for something to send, so that a turn that fails early still gets an error status.
 */
export function streamResponse(request: ChatRequest, runTurn: RunTurn): Promise<Response> {
  const { promise: response, resolve, reject } = Promise.withResolvers<Response>();
  const common = envelope(request, 'chat.completion.chunk');
  const event = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;
  const chunk = (delta: object, finish: string | null = null): string =>
    event({ ...common, choices: [{ index: 0, delta, finish_reason: finish }] });

  let stream: EventStream | undefined;
  function write(text: string): void {
    if (!stream) {
      stream = new EventStream();
      stream.write(chunk({ role: 'assistant', content: '' }));
      resolve(stream.response);
    }
    stream.write(text);
  }

  function succeed({ content, usage }: TurnAnswer): void {
    const totals = request.includeUsage ? event({ ...common, choices: [], usage: usageOf(usage) }) : '';
    write(`${chunk({ content })}${chunk({}, 'stop')}${totals}data: [DONE]\n\n`);
  }

  function fail(error: unknown): void {
    if (!stream) return reject(error);
    const known = error instanceof ApiError ? error : new ApiError(500, 'internal_error', messageOf(error));
    write(event(known.body()));
  }

  const keepAlive = setInterval(() => write(': working\n\n'), KEEP_ALIVE_MS);
  void runTurn((text) => write(chunk({ reasoning_content: text })))
    .then(succeed, fail)
    .finally(() => {
      clearInterval(keepAlive);
      stream?.close();
    });
  return response;
}

/** A response body that ignores what is written after its reader has gone. */
class EventStream {
  readonly response: Response;
  #controller?: ReadableStreamDefaultController<Uint8Array>;

  constructor() {
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => void (this.#controller = controller),
      cancel: () => (this.#controller = undefined),
    });
    const headers = {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache',
      'x-accel-buffering': 'no',
    };
    this.response = new Response(body, { headers });
  }

  write(text: string): void {
    this.#controller?.enqueue(Buffer.from(text));
  }

  close(): void {
    this.#controller?.close();
  }
}

function envelope({ model, message }: ChatRequest, object: string): object {
  return { id: `chatcmpl-${message.chat}`, object, created: Math.floor(Date.now() / 1000), model };
}

function usageOf({ input, cached, output }: Usage = { input: 0, cached: 0, output: 0 }): object {
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached },
  };
}
