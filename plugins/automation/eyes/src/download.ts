import type { IncomingMessage } from 'node:http';
import { openRequest, readUpTo } from '@claw/core/lib/http';
import { admit, destinationOf } from '@claw/core/lib/network';
import { getEncoding } from 'encoding-sniffer/sniffer';
import type { Reach } from './types.ts';

/** @limit A page or feed that is watched. */
const MAX_PAGE_BYTES = 5 * 1024 * 1024;
const MAX_REDIRECTS = 5;
const TIMEOUT_MS = 30_000;

/** Every redirect is checked as the first address is. Errors repeat no words of the server. */
export async function download(address: string, { hosts }: Reach): Promise<{ text: string; type: string }> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const first = new URL(address);
  for (let url = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const addresses = await admit(destinationOf(url), {
      hosts: hosts ?? [],
      onMissing(entry, internal) {
        if (hosts || (internal && url.host !== first.host))
          throw new Error(`${address} leads to ${entry}, which this watch may not reach.`);
      },
    });
    const headers = { 'user-agent': 'claw-eyes', 'accept-encoding': 'identity' };
    const response = await openRequest(url, { addresses, signal, headers });
    if (response.statusCode === 200) return read(response, address);

    response.destroy();
    const { location } = response.headers;
    if (!location) throw new Error(`${address} answered with status ${response.statusCode}.`);
    url = new URL(location, url);
  }
  throw new Error(`${address} redirects more than ${MAX_REDIRECTS} times.`);
}

async function read(response: IncomingMessage, address: string): Promise<{ text: string; type: string }> {
  const bytes = await readUpTo(response, MAX_PAGE_BYTES);
  if (!bytes) throw new Error(`${address} is larger than 5 MB.`);
  const type = response.headers['content-type'] ?? 'text/html';
  const transportLayerEncodingLabel = /charset="?([\w-]+)/i.exec(type)?.[1];
  const encoding = getEncoding(bytes, { transportLayerEncodingLabel, defaultEncoding: 'utf-8' });
  return { text: new TextDecoder(encoding).decode(bytes), type };
}
