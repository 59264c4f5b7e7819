import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import type { Caller, CallOptions } from '@claw/core';
import { listenPrivately, messageOf, socketIn } from '@claw/core/lib';
import type { Paths } from '../paths.ts';

// One call per connection, in JSON lines. The caller sends a request. The holder says that it has begun,
// sends any events, and ends with a result or an error.

export interface Request {
  method: string;
  params: object;
  config: string;
}

type Frame = { begun: true } | { event: unknown } | { result: unknown } | { error: string };

/** `unreached`: nothing ran. `cut-off`: the holder went away in the middle. */
export type Response = { result: unknown } | 'unreached' | 'cut-off';

const SILENCE_MS = 5000;

export function socketPath(paths: Paths): string {
  return socketIn(paths.state, 'claw');
}

export interface SocketCaller extends Caller {
  /** Resolves when the events so far have left this process, or at `impatient`. Rejects if the caller has gone. */
  drained(impatient: AbortSignal): Promise<void>;
}

export interface SocketServer {
  /** Stops listening and cuts off the calls that are still open. */
  close(): Promise<void>;
}

/** Call this only while holding the lock, since it removes the socket that a dead holder left. */
export async function listen(
  path: string,
  handle: (request: Request, caller: SocketCaller) => Promise<unknown>,
): Promise<SocketServer> {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
    readLines(socket, (request: Request) => void answer(socket, (caller) => handle(request, caller)));
  });
  await listenPrivately(server, path);

  return {
    async close() {
      const closed = once(server.close(), 'close');
      for (const socket of sockets) socket.destroySoon();
      // A suspended caller never reads what is left for it.
      const impatient = setTimeout(() => sockets.forEach((socket) => socket.destroy()), 2000);
      await closed;
      clearTimeout(impatient);
    },
  };
}

async function answer(socket: Socket, run: (caller: SocketCaller) => Promise<unknown>): Promise<void> {
  const gone = new AbortController();
  socket.on('close', () => gone.abort());
  const send = (frame: Frame): void => {
    if (socket.writable) socket.write(`${JSON.stringify(frame)}\n`);
  };
  async function drained(impatient: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([gone.signal, impatient]);
    if (socket.writableNeedDrain) await once(socket, 'drain', { signal }).catch(() => undefined);
    if (!socket.writable) throw new Error('The caller has gone.');
  }
  if (!socket.writable) return;

  send({ begun: true });
  try {
    send({ result: (await run({ emit: (event) => send({ event }), signal: gone.signal, drained })) ?? null });
  } catch (error) {
    send({ error: messageOf(error) });
  }
  socket.end();
}

export interface RequestOptions extends CallOptions {
  /** Called when the holder has not begun after a few seconds. The request goes on waiting. */
  onSilence?: () => void;
}

/** Rejects with the method's error, or when `options.signal` is aborted. */
export function request(path: string, message: Request, options: RequestOptions = {}): Promise<Response> {
  const { promise, resolve, reject } = Promise.withResolvers<Response>();
  let unanswered: Response = 'unreached';

  const socket = connect({ path, signal: options.signal });
  socket.on('close', () => (options.signal?.aborted ? reject(options.signal.reason) : resolve(unanswered)));
  socket.setTimeout(SILENCE_MS, options.onSilence);
  readLines(socket, (frame: Frame) => {
    socket.setTimeout(0);
    if ('begun' in frame) unanswered = 'cut-off';
    else if ('event' in frame) options.onEvent?.(frame.event as never);
    else if ('error' in frame) reject(new Error(frame.error));
    else resolve(frame);
  });
  socket.write(`${JSON.stringify(message)}\n`);
  return promise;
}

function readLines<Value>(socket: Socket, onValue: (value: Value) => void): void {
  let partial = '';
  // A failed connection also closes, and both ends act on that.
  socket.on('error', () => undefined);
  socket.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0]!;
    partial = lines.pop()!;
    try {
      for (const line of lines) onValue(JSON.parse(line));
    } catch {
      socket.destroy();
    }
  });
}
