import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Caller, CallOptions } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { listenPrivately, socketIn } from '@claw/core/lib/system';
import type { Paths } from '../paths.ts';

// One call per connection, in JSON lines. The caller sends a request. The holder says that it has begun,
// sends any events, and ends with a result or an error.

export interface Request {
  method: string;
  params: object;
  config: string;
}

type Frame = { begun: true } | { event: unknown } | { result: unknown } | { error: string };

/** `unreached`: nothing ran. `cut-off`: the holder went away in the middle. `silent`: the caller gave up on it. */
export type Response = { result: unknown } | 'unreached' | 'cut-off' | 'silent';

export function socketPath(paths: Paths): string {
  return socketIn(paths.state, 'claw');
}

export interface SocketCaller extends Caller {
  /** Resolves when the events so far have left this process, or at `impatient`. Rejects if the caller has gone. */
  drained(impatient: AbortSignal): Promise<void>;
}

export interface SocketServer {
  /** Listens afresh if the socket's file has been deleted. */
  renew(): Promise<void>;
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
    async renew() {
      if (existsSync(path)) return;
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      await listenPrivately(server.close(), path);
    },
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
  send({ begun: true });
  // The caller may have given up while this process was frozen, and told its user that nothing was done.
  if (!socket.writable) return;

  try {
    send({ result: (await run({ emit: (event) => send({ event }), signal: gone.signal, drained })) ?? null });
  } catch (error) {
    send({ error: messageOf(error) });
  }
  socket.end();
}

export interface RequestOptions extends CallOptions {
  /** Each time that the holder has said nothing for `ms`, this decides whether to go on. */
  silence: { ms: number; isWorthWaiting(hasBegun: boolean): Promise<boolean> };
}

/** Rejects with the method's error, or when `options.signal` is aborted. */
export function request(path: string, message: Request, options: RequestOptions): Promise<Response> {
  const { promise, resolve, reject } = Promise.withResolvers<Response>();
  let unanswered: Response = 'unreached';

  const socket = connect({ path, signal: options.signal });
  socket.on('close', () => (options.signal?.aborted ? reject(options.signal.reason) : resolve(unanswered)));
  let frames = 0;
  async function onSilence(): Promise<void> {
    const framesBefore = frames;
    // If this process was the one to be suspended, the answer is read first.
    await setImmediate();
    const goesOn = frames > framesBefore || (await options.silence.isWorthWaiting(unanswered === 'cut-off'));
    if (goesOn || frames > framesBefore) return void socket.setTimeout(options.silence.ms);
    unanswered = 'silent';
    socket.destroy();
  }
  socket.setTimeout(options.silence.ms).on('timeout', () => void onSilence().catch(reject));
  readLines(socket, (frame: Frame) => {
    frames++;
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
