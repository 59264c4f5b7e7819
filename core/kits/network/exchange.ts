// The global fetch cannot say whether a request left this machine, which a channel must know before it
// sends again. This small client can. It follows no redirect.
import type { ClientRequest, IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { codeOf, messageOf } from '../../lib/errors.ts';

export interface Request {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array | AsyncIterable<Uint8Array>;
  signal?: AbortSignal;
}

/** Its message never holds the URL, which may hold a token. */
export class NetworkError extends Error {
  /** A connection was open, so the server may have acted on the request. */
  readonly reached: boolean;

  constructor(message: string, reached: boolean) {
    super(message);
    this.reached = reached;
  }
}

/** The answer is over `maxBytes`, as it would be again. */
export class TooLarge extends NetworkError {}

export async function exchange(
  url: URL,
  { body, ...options }: Request,
  deadlineMs: number,
  maxBytes = Infinity,
): Promise<{ status: number; headers: IncomingHttpHeaders; bytes: Buffer }> {
  const secure = url.protocol === 'https:';
  const client = secure ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http');
  const request = client.request(url, options);

  let reached = false;
  request.once('socket', (socket) => {
    if (socket.pending) socket.once(secure ? 'secureConnect' : 'connect', () => (reached = true));
    else reached = true;
  });
  const timer = setTimeout(
    () => request.destroy(new Error(`no answer in ${deadlineMs / 1000} s`)),
    deadlineMs,
  );

  try {
    const answered = new Promise<IncomingMessage>((resolve, reject) =>
      request.on('response', resolve).on('error', reject),
    );
    const [response] = await Promise.all([answered, write(request, body)]);
    const isOver = Number(response.headers['content-length']) > maxBytes;
    const bytes = isOver ? undefined : await readUpTo(response, maxBytes);
    if (!bytes) throw new TooLarge(`the answer is over ${Math.round(maxBytes / 2 ** 20)} MiB`, true);
    return { status: response.statusCode!, headers: response.headers, bytes };
  } catch (error) {
    request.destroy();
    throw new (error instanceof TooLarge ? TooLarge : NetworkError)(
      `The request to ${url.host} failed: ${messageOf(error) || codeOf(error)}.`,
      reached,
    );
  } finally {
    clearTimeout(timer);
  }
}

async function write(request: ClientRequest, body: Request['body']): Promise<void> {
  if (typeof body !== 'object' || body instanceof Uint8Array) return void request.end(body);
  for await (const chunk of body) request.write(chunk);
  request.end();
}

/** All the bytes of a stream, or nothing as soon as there are more than `maxBytes`. */
export async function readUpTo(
  stream: AsyncIterable<Uint8Array> | null,
  maxBytes: number,
): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream ?? []) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
