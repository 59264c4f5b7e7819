// What a request may hold and still count as reading.
import type { IncomingHttpHeaders } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { type UntrustedClone, isPlainFetch } from './git-fetch.ts';

// Fetching 150,000 refs takes this much.
/** @limit The size of a git fetch or other query that still counts as a read. */
export const MAX_QUERY_BYTES = 8 * 1024 * 1024;
const MAX_HEADER_CHARS = 256;

/** These choose what comes back. Any other is left out, since a site may show it to a stranger, as GitHub does a Referer. */
const KEPT_HEADERS =
  /^(accept(-encoding|-language)?|range|if-(range|(none-)?match|(un)?modified-since)|cache-control|pragma|user-agent|git-protocol|x-github-api-version|graphql-features|time-zone|x-requested-with)$/;
/** These choose an account or a method, so leaving them out would change what the request means. */
const ACTING_HEADERS = /^(authorization|cookie)$|(token|key|secret|method|method-override)$/;

const UPLOAD_PACK = /^[^?]+\/git-upload-pack$/;
const UPLOAD_PACK_TYPE = 'application/x-git-upload-pack-request';
const NPM_AUDIT =
  /^https:\/\/registry\.(npmjs\.org|yarnpkg\.com)\/-\/npm\/v1\/security\/(advisories\/bulk|audits(\/quick)?)$/;
const GIT_REQUEST =
  /^(\/[^?]+?)(?:\.git)?\/(?:info\/refs\?service=git-(?:upload|receive)-pack|git-(?:upload|receive)-pack|(?:info\/lfs|gitlab-lfs)(?:\/\w+){1,4})$/;
const GIT_FETCH_STEP = /\/(info\/refs\?service=)?git-upload-pack$/;

/** A question that its protocol asks by POST. */
export interface ReadQuery {
  contentType: string;
  /** Returns the body to send on, or nothing if this one is more than a question. */
  check(body: Buffer): Buffer | undefined;
}

const QUERIES: [url: RegExp, query: ReadQuery][] = [
  [UPLOAD_PACK, { contentType: UPLOAD_PACK_TYPE, check: (body) => (isPlainFetch(body) ? body : undefined) }],
  [/^[^?]+\/info\/lfs\/objects\/batch$/, json('application/vnd.git-lfs+json', lfsDownload)],
  [NPM_AUDIT, json('application/json', (value) => value)],
  [/^https:\/\/api\.github\.com\/graphql$/, json('application/json', graphqlQuery)],
];

export function findReadQuery(url: URL): ReadQuery | undefined {
  return QUERIES.find(([pattern]) => pattern.test(url.href))?.[1];
}

/** The body to send on, unpacked. Nothing, if it is more than a question. */
export async function checkQueryBody(
  query: ReadQuery,
  body: Buffer,
  encoding?: string,
): Promise<Buffer | undefined> {
  try {
    if (encoding === 'gzip')
      return query.check(await promisify(gunzip)(body, { maxOutputLength: MAX_QUERY_BYTES }));
    return encoding ? undefined : query.check(body);
  } catch {
    return undefined;
  }
}

/** Whether these could make a request, whatever its method, leave data in a stranger's account. */
export function hasActingHeaders(headers: IncomingHttpHeaders): boolean {
  return Object.keys(headers).some((name) => ACTING_HEADERS.test(name));
}

export function filterReadHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  // pip adds a description of the machine in braces, and PyPI publishes that.
  const plain = { ...headers, 'user-agent': headers['user-agent']?.replace(/\s*\{.*/, '') };
  return Object.fromEntries(
    Object.entries(plain).filter(
      ([name, value]) => KEPT_HEADERS.test(name) && value !== undefined && value.length <= MAX_HEADER_CHARS,
    ),
  );
}

/** For a site whose owner may be a stranger, and sees every header: none holds text of the command's choosing. */
export function buildLinkHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const isGit = headers['user-agent']?.startsWith('git/');
  return {
    accept: '*/*',
    'user-agent': isGit ? 'git/claw' : 'Mozilla/5.0 (compatible; claw personal agent)',
    ...(headers['git-protocol'] === 'version=2' && { 'git-protocol': 'version=2' }),
  };
}

/** The one query that such a site is sent. */
export function findCloneQuery(url: URL, clone: UntrustedClone): ReadQuery | undefined {
  return UPLOAD_PACK.test(url.href)
    ? { contentType: UPLOAD_PACK_TYPE, check: (body) => clone.check(body) }
    : undefined;
}

/** The link that a read follows. For a step of git's fetch, it is the repository's. */
export function toFollowedLink(url: URL): string {
  return GIT_FETCH_STEP.test(url.href)
    ? url.href.replace(GIT_FETCH_STEP, '').replace(/\.git$/, '')
    : url.href;
}

/** The body is written anew from what `keep` returns, so the host cannot read it otherwise than was done here. */
function json(contentType: string, keep: (value: Record<string, unknown>) => object | undefined): ReadQuery {
  return {
    contentType,
    check(body) {
      const value: unknown = JSON.parse(body.toString());
      const kept = value instanceof Object ? keep(value as Record<string, unknown>) : undefined;
      return kept && Buffer.from(JSON.stringify(kept));
    },
  };
}

function lfsDownload({ operation, objects, ref }: Record<string, unknown>): object | undefined {
  if (operation !== 'download' || !Array.isArray(objects)) return undefined;
  const wanted = objects.map(({ oid, size }) => ({ oid: String(oid), size: Number(size) }));
  const name = (ref as { name?: unknown } | undefined)?.name;
  const named = typeof name === 'string' && name.length <= MAX_HEADER_CHARS;
  if (!wanted.every(({ oid }) => /^[\da-f]{64}$/.test(oid))) return undefined;
  return { operation, objects: wanted, ...(named && { ref: { name } }) };
}

/** GraphQL changes things only in an operation that starts with this keyword, which has no other spelling. */
function graphqlQuery({ query, variables, operationName }: Record<string, unknown>): object | undefined {
  return typeof query === 'string' && !query.includes('mutation')
    ? { query, variables, operationName }
    : undefined;
}

/** The repository that one of git's own requests is about, as a developer grant spells it. */
export function findGitRemote({ origin, pathname, search }: URL): string | undefined {
  const [, path] = GIT_REQUEST.exec(pathname + search) ?? [];
  return path && origin + path;
}
