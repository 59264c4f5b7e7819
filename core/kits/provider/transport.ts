import type { IncomingMessage } from 'node:http';
import { codeOf, modelError } from '../../lib/errors.ts';
import { openRequest } from '../network/http.ts';
import { brokenOff } from './answer.ts';

/** @limit The time to connect to a model's server. */
const MAX_CONNECT_MS = 8000;
const HEADERS = { accept: 'application/json', 'content-type': 'application/json', 'user-agent': 'claw' };

/**
 * claw's HTTP client in the form of `fetch`, for a provider's library. The libraries take keys and headers from
 * the environment, whichever server they talk to. So the headers of `init` are not sent, and `headers` are.
 */
export async function send(
  address: string,
  init: RequestInit,
  headers: Record<string, string>,
  onBytes?: (bytes: Buffer) => void,
): Promise<Response> {
  const url = new URL(address);
  const form = init.body instanceof FormData ? new Response(init.body) : undefined;
  const incoming = await openRequest(url, {
    method: init.method,
    headers: { ...HEADERS, ...headers, ...Object.fromEntries(form?.headers ?? []) },
    body: form ? await form.bytes() : ((init.body ?? undefined) as string | undefined),
    signal: init.signal ?? undefined,
    connectTimeoutMs: MAX_CONNECT_MS,
  }).catch((error: Error) => {
    // The libraries tell an abort from a failure by the error that Node gave.
    if (codeOf(error) !== 'CONNECT_TIMEOUT') throw error.cause;
    const seconds = MAX_CONNECT_MS / 1000;
    throw modelError(
      'refused',
      `Cannot reach ${url.origin}: no connection in ${seconds} seconds.`,
      undefined,
      'outage',
    );
  });
  return new Response(readBody(incoming, onBytes), {
    status: incoming.statusCode,
    headers: incoming.headers as Record<string, string>,
  });
}

/** A library stops reading at the last event. The rest is drained, so that the next request needs no new handshake. */
async function* readBody(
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
