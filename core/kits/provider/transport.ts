import type { IncomingMessage } from 'node:http';
import { modelError } from '../../lib/errors.ts';
import { brokenOff } from './answer.ts';

const CONNECT_SECONDS = 8;
const HEADERS = { accept: 'application/json', 'content-type': 'application/json', 'user-agent': 'claw' };

/**
 * `fetch` over node:http, for a provider's library. Node's own compiles a WebAssembly parser in every process
 * that uses it, and gives up on a slow local model after five minutes. No redirect is followed.
 *
 * The libraries take keys and headers from the environment, whichever server they talk to. So the headers
 * of `init` are not sent, and `headers` are.
 */
export async function send(
  url: string,
  init: RequestInit,
  headers: Record<string, string>,
  onBytes?: (bytes: Buffer) => void,
): Promise<Response> {
  const http = process.getBuiltinModule(url.startsWith('https:') ? 'node:https' : 'node:http');
  const { promise, resolve, reject } = Promise.withResolvers<IncomingMessage>();
  const form = init.body instanceof FormData ? new Response(init.body) : undefined;
  const body = form ? await form.bytes() : init.body;
  const options = {
    method: init.method,
    signal: init.signal ?? undefined,
    headers: { ...HEADERS, ...headers, ...Object.fromEntries(form?.headers ?? []) },
    timeout: CONNECT_SECONDS * 1000,
  };
  const request = http.request(url, options, resolve).on('error', reject);
  request.on('timeout', () => {
    if (!request.socket?.connecting) return;
    const { origin } = new URL(url);
    request.destroy(
      modelError('refused', `Cannot reach ${origin}: no connection in ${CONNECT_SECONDS} seconds.`),
    );
  });
  request.end(body ?? undefined);

  const incoming = await promise;
  return new Response(bodyOf(incoming, onBytes), {
    status: incoming.statusCode,
    headers: incoming.headers as Record<string, string>,
  });
}

/** A library stops reading at the last event. The rest is drained, so that the next request needs no new handshake. */
async function* bodyOf(
  incoming: IncomingMessage,
  onBytes?: (bytes: Buffer) => void,
): AsyncGenerator<Uint8Array> {
  try {
    for await (const bytes of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      onBytes?.(bytes);
      yield bytes;
    }
  } catch {
    throw brokenOff();
  } finally {
    incoming.resume();
    if (!incoming.complete) incoming.setTimeout(1000, () => incoming.destroy());
  }
}
