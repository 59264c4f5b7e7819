import type { FileHandle } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { PassThrough, pipeline, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip, createZstdDecompress } from 'node:zlib';
import type { Call, Policy } from '@claw/core';
import { clip, messageOf } from '@claw/core/lib';
import { openRequest } from '@claw/core/lib/http';
import { destinationOf } from '@claw/core/lib/network';
import { withoutAsking } from '@claw/core/lib/rights';

/** @limit The size of what `web_fetch` downloads, also after decompression. */
const MAX_DOWNLOAD_BYTES = 20 * 1024 * 1024;
const TOO_LARGE = `it is over the limit of ${MAX_DOWNLOAD_BYTES / 2 ** 20} MiB`;
/** @limit The redirects that `web_fetch` follows. */
const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const STREAMS = /^((audio|video)\/|text\/event-stream|multipart\/x-mixed-replace)/i;
const HEADERS = {
  'user-agent': 'Mozilla/5.0 (compatible; claw personal agent)',
  accept: 'text/html,application/xhtml+xml,*/*;q=0.8',
  'accept-encoding': 'gzip, br',
};
const DECODERS = new Map<string | undefined, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
  ['zstd', createZstdDecompress],
]);

/** A URL that policy has let a call open, and where to connect for it. */
export interface AllowedUrl {
  url: URL;
  addresses: string[];
}

export interface Download {
  /** The URL that was asked for, then each that it redirected to. */
  route: string[];
  status: number;
  /** The Content-Type header. */
  type: string;
}

export async function checkUrl(policy: Policy, call: Call, url: URL): Promise<AllowedUrl> {
  await policy.visit(call, url.href);
  return { url, addresses: await policy.reach(call, destinationOf(url)) };
}

/** Writes the body to `file` as it comes, decompressed, and leaves the file's position at its start. */
export async function download(
  policy: Policy,
  call: Call,
  first: AllowedUrl,
  file: FileHandle,
): Promise<Download> {
  const route: string[] = [];
  for (let target = first; route.push(target.url.href) <= MAX_REDIRECTS + 1;) {
    const response = await openRequest(target.url, {
      addresses: target.addresses,
      headers: HEADERS,
      signal: call.signal,
    });
    try {
      const { location, 'content-type': type = '' } = response.headers;
      const status = response.statusCode!;
      if (!location || !REDIRECTS.includes(status)) {
        if (STREAMS.test(type)) throw new Error(`it is ${clip(type, 60)}, which is no document`);
        await save(response, file);
        return { route, status, type };
      }
      // Node reads a header's bytes as Latin-1, and servers send UTF-8.
      target = await follow(policy, call, route, Buffer.from(location, 'latin1').toString());
    } finally {
      response.destroy();
    }
  }
  throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
}

/** A server's choice never brings the owner a question. The model can ask for the new URL itself. */
async function follow(policy: Policy, call: Call, route: string[], location: string): Promise<AllowedUrl> {
  try {
    const url = new URL(location, route.at(-1));
    url.hash = '';
    await policy.showed(call, [url.href], route);
    return await checkUrl(policy, withoutAsking(call), url);
  } catch (error) {
    throw new Error(`it redirects to ${clip(location, 500)}. ${messageOf(error)}`, { cause: error });
  }
}

async function save(response: IncomingMessage, file: FileHandle): Promise<void> {
  const { 'content-length': length, 'content-encoding': encoding } = response.headers;
  if (Number(length) > MAX_DOWNLOAD_BYTES) throw new Error(TOO_LARGE);
  const decoder = DECODERS.get(encoding?.toLowerCase())?.() ?? new PassThrough();
  let size = 0;
  for await (const chunk of pipeline(response, decoder, () => undefined) as AsyncIterable<Buffer>) {
    if (size + chunk.length > MAX_DOWNLOAD_BYTES) throw new Error(TOO_LARGE);
    await file.write(chunk, 0, chunk.length, size);
    size += chunk.length;
  }
}
