import { messageOf, oneLine } from '@claw/core/lib';
import { readUpTo } from '@claw/core/lib/http';
import { LIMITS, sha256 } from '../../format/index.ts';

const TIMEOUT_MS = 120_000;

export interface Download {
  bytes: Buffer;
  type: string;
  /** After any redirects. */
  url: string;
}

/** An answer that is not a success. */
export class HttpError extends Error {
  readonly status: number;
  readonly body: string;

  constructor({ status, url, headers }: Response, body: string) {
    const wait = headers.get('retry-after');
    const said = headers.get('content-type')?.includes('html') ? '' : oneLine(body, 200);
    const advice = wait ? `. Try again in ${oneLine(wait, 40)} seconds` : '';
    super(`${new URL(url).host} answered ${status}${said && `: ${said}`}${advice}`);
    this.status = status;
    this.body = body;
  }
}

/** Fetches with no credentials, and stops at the size that a package may have. */
export async function download(url: string, init: RequestInit = {}): Promise<Download> {
  const signal = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(init.signal ? [init.signal] : [])]);
  const response = await fetch(url, { ...init, signal }).catch((error: Error) => {
    const why = messageOf(error.cause ?? error) || 'no connection';
    throw new Error(`${new URL(url).host} cannot be reached: ${why}`, { cause: error });
  });
  if (url.startsWith('https:') && !response.url.startsWith('https:')) {
    throw new Error(`${url} redirects to an address that is not https`);
  }
  const bytes = await readUpTo(response.body, LIMITS.bytes);
  if (!bytes) throw new Error(`${url} is over ${LIMITS.bytes / 2 ** 20} MiB`);
  if (!response.ok) throw new HttpError(response, bytes.toString('utf8', 0, 10_000));
  return { bytes, type: response.headers.get('content-type') ?? '', url: response.url };
}

export function jsonOf<Value>({ bytes, url }: Download): Value {
  try {
    return { ...JSON.parse(new TextDecoder().decode(bytes)) };
  } catch (error) {
    throw new Error(`${url} did not answer with JSON`, { cause: error });
  }
}

/** An address that a server gave. It may not be less secure than the server's own. */
export function linkedUrl(address: string, base: string): string {
  const url = URL.parse(address, base);
  if (url?.protocol === 'https:' || url?.protocol === new URL(base).protocol) return url.href;
  throw new Error(`${base} points to ${oneLine(address, 200)}, which is not an https address`);
}

export function checkHash(bytes: Buffer, expected: string, what: string): void {
  if (sha256(bytes) === expected) return;
  throw new Error(`${what} does not match the hash that its source gives, so it was changed on the way`);
}
