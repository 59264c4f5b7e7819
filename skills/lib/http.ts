import { oneLine, rootCause } from '@claw/core/lib';
import { readUpTo } from '@claw/core/lib/http';
import { getEncoding } from 'encoding-sniffer/sniffer';

/** @limit The size of a download by a bundled skill's script. */
const MAX_DOWNLOAD_BYTES = 10 * 1024 * 1024;
const TIMEOUT_MS = 30_000;
const USER_AGENT = 'Mozilla/5.0 (compatible; claw personal agent)';

export interface Page {
  /** After redirects. */
  url: string;
  status: number;
  headers: Headers;
  /** Such as `text/html`. */
  type: string;
  text: string;
}

/** A path below a service's base URL, with a query. Values that are absent are left out. */
export function endpoint(
  base: string,
  path: string,
  query: Record<string, string | number | undefined> = {},
): string {
  const url = webUrl(base.replace(/\/$/, '') + path);
  for (const [key, value] of Object.entries(query))
    if (value !== undefined) url.searchParams.set(key, String(value));
  return url.href;
}

function webUrl(text: string): URL {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new Error(`"${text}" is not a URL that begins with https:// or http://.`);
}

/** Gets a URL, whatever the status of the answer. */
export async function request(url: string, headers: Record<string, string> = {}): Promise<Page> {
  const target = webUrl(url);
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(target, { headers: { 'user-agent': USER_AGENT, ...headers }, signal });
    const contentType = response.headers.get('content-type')?.toLowerCase() ?? '';
    const charset = /charset="?([\w-]+)/.exec(contentType)?.[1];
    const bytes = await readUpTo(response.body, MAX_DOWNLOAD_BYTES);
    if (!bytes) throw new Error('it is over the limit of 10 MiB');
    const encoding = getEncoding(bytes, { transportLayerEncodingLabel: charset, defaultEncoding: 'utf-8' });
    return {
      url: response.url,
      status: response.status,
      headers: response.headers,
      type: contentType.split(';')[0]!.trim(),
      text: new TextDecoder(encoding).decode(bytes),
    };
  } catch (error) {
    throw new Error(`Could not get ${target.href}: ${rootCause(error)}`, { cause: error });
  }
}

/** Throws unless the answer is a success. */
export function succeeded(page: Page): Page {
  if (page.status < 300) return page;
  const why = page.type === 'text/html' ? '' : oneLine(page.text, 300);
  throw new Error(`${new URL(page.url).host} answered with HTTP ${page.status}. ${why}`.trim());
}

export function jsonOf<Body>(page: Page): Body {
  if (succeeded(page).type.endsWith('json')) return JSON.parse(page.text);
  throw new Error(
    `${new URL(page.url).host} answered with ${page.type || 'something else'} in place of JSON.`,
  );
}
