// The home's private socket speaks JSON-RPC 2.0, one message to a line and one call to a connection. While a call runs,
// the server tells the caller that it has `begun`, sends each `event`, and may ask it to `confirm` a text.
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Caller, CallOptions } from '@claw/core';
import { codeOf, messageOf, unlessAborted } from '@claw/core/lib';
import { listenPrivately, socketIn } from '@claw/core/lib/system';
import {
  createJSONRPCErrorResponse,
  JSONRPCClient,
  JSONRPCServer,
  JSONRPCServerAndClient,
} from 'json-rpc-2.0';
import type { Paths } from '../paths.ts';

/** `unreached`: nothing ran. `cut-off`: the server went away in the middle. `silent`: the caller gave up on it. */
export type Response = { result: unknown } | 'unreached' | 'cut-off' | 'silent';

export function socketPath(paths: Paths): string {
  return socketIn(paths.state, 'claw');
}

export interface SocketCaller extends Caller {
  /** Resolves when the events so far have left this process, or at `impatient`. Rejects if the caller has gone. */
  drained(impatient: AbortSignal): Promise<void>;
  /** Resolves when the user accepts the text. Rejects if they do not, or have gone, or at `impatient`. */
  confirm(text: string, impatient: AbortSignal): Promise<void>;
}

export type SocketMethods = Record<string, (params: never, caller: SocketCaller) => Promise<unknown>>;

export interface SocketServer {
  /** Listens afresh if the socket's file has been deleted. */
  renew(): Promise<void>;
  /** Stops listening and cuts off the calls that are still open. */
  close(): Promise<void>;
}

/** Call this only while holding the lock, since it removes the socket that a dead process left. */
export async function listen(
  path: string,
  methods: SocketMethods,
  describeError: (error: unknown) => string,
): Promise<SocketServer> {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
    serveCall(socket, methods, describeError);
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

function serveCall(socket: Socket, methods: SocketMethods, describeError: (error: unknown) => string): void {
  const peer = openPeer(socket, describeError);
  const gone = new AbortController();
  socket.on('close', () => gone.abort(new Error('The caller has gone.')));
  const caller: SocketCaller = {
    signal: gone.signal,
    emit: (event) => peer.notify('event', { event }),
    async drained(impatient) {
      const signal = AbortSignal.any([gone.signal, impatient]);
      if (socket.writableNeedDrain) await once(socket, 'drain', { signal }).catch(() => undefined);
      if (!socket.writable) throw new Error('The caller has gone.');
    },
    confirm: (text, impatient) =>
      unlessAborted(
        AbortSignal.any([gone.signal, impatient]),
        Promise.resolve(peer.request('confirm', { text })),
      ),
  };

  for (const [name, method] of Object.entries(methods)) {
    peer.addMethod(name, async (params) => {
      // claw 0.1 takes the first line for the answer when it asks for the status after an update.
      if (name !== 'status') peer.notify('begun', {});
      // The caller may have given up while this process was frozen, and told its user that nothing was done.
      return socket.writable ? method(params as never, caller) : undefined;
    });
  }
}

export interface RequestOptions extends CallOptions {
  confirm?(this: void, text: string): Promise<void>;
  /** Each time that the server has said nothing for `ms`, this decides whether to go on. */
  silence: { ms: number; isWorthWaiting(hasBegun: boolean): Promise<boolean> };
}

/** Rejects with the method's error, or when `options.signal` is aborted. */
export function request(
  path: string,
  method: string,
  params: object,
  options: RequestOptions,
): Promise<Response> {
  const { promise, resolve, reject } = Promise.withResolvers<Response>();
  let unanswered: Response = 'unreached';

  const socket = connect({ path, signal: options.signal });
  socket.on('close', () => (options.signal?.aborted ? reject(options.signal.reason) : resolve(unanswered)));
  async function onSilence(): Promise<void> {
    const { bytesRead } = socket;
    const hasSpoken = (): boolean => socket.bytesRead > bytesRead;
    // If this process was the one to be suspended, the answer is read first.
    await setImmediate();
    const goesOn = hasSpoken() || (await options.silence.isWorthWaiting(unanswered === 'cut-off'));
    if (goesOn || hasSpoken()) return void socket.setTimeout(options.silence.ms);
    unanswered = 'silent';
    socket.destroy();
  }
  socket.setTimeout(options.silence.ms).on('timeout', () => void onSilence().catch(reject));

  const peer = openPeer(socket, messageOf);
  peer.addMethod('begun', () => void (unanswered = 'cut-off'));
  peer.addMethod('event', ({ event }) => options.onEvent?.(event as never));
  if (options.confirm) peer.addMethod('confirm', ({ text }) => options.confirm!(text));
  Promise.resolve(peer.request(method, params))
    .then(
      (result) => resolve({ result }),
      ({ message, data }) => reject(Object.assign(new Error(message), { code: data?.code })),
    )
    .finally(() => socket.destroy());
  return promise;
}

function openPeer(socket: Socket, describeError: (error: unknown) => string): JSONRPCServerAndClient {
  // A method's error goes to its caller, so the library has nothing to log.
  const quiet = { errorListener: () => undefined };
  const server = new JSONRPCServer(quiet);
  server.mapErrorToJSONRPCErrorResponse = (id, error) =>
    createJSONRPCErrorResponse(id, 0, describeError(error), { code: codeOf(error) });
  const client = new JSONRPCClient((message) => {
    if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
  });
  const peer = new JSONRPCServerAndClient(server, client, quiet);

  const receive = async (line: string): Promise<void> => peer.receiveAndSend(asJsonRpc(JSON.parse(line)));
  let partial = '';
  // A failed connection also closes, and both ends act on that.
  socket.on('error', () => undefined);
  socket.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0]!;
    partial = lines.pop()!;
    for (const line of lines) receive(line).catch(() => socket.destroy());
  });
  return peer;
}

/**
 * An update has two versions of claw on the socket at once. Version 0.1 has the same `status` and `order`, without
 * JSON-RPC's envelope, so each version can watch and stop the other's gateway. Any other call fails there.
 */
function asJsonRpc(message: object): object {
  if ('jsonrpc' in message) return message;
  if ('begun' in message) return { jsonrpc: '2.0', method: 'begun' };
  const refusal = 'An earlier version of claw is still running here. Run `claw gateway restart`.';
  return 'error' in message
    ? createJSONRPCErrorResponse(1, 0, refusal)
    : { jsonrpc: '2.0', id: 1, ...message };
}
