import type { Cookie } from './protocol.ts';

const FORMATS = 'Export a cookies.txt, or JSON from a cookie editor or from Playwright.';
const HTTP_ONLY = '#HttpOnly_';
const SAME_SITE = new Map<unknown, Cookie['sameSite']>([
  ['strict', 'Strict'],
  ['lax', 'Lax'],
  ['none', 'None'],
  ['no_restriction', 'None'],
]);

/** Reads Netscape's cookies.txt, or the JSON of browser extensions, Playwright, Puppeteer and Selenium. */
export function parseCookies(text: string): Cookie[] {
  const cookies = /^\s*[[{]/.test(text) ? fromJson(text) : text.split('\n').flatMap(fromLine);
  if (cookies.length === 0) throw new Error(`It holds no cookies. ${FORMATS}`);
  return cookies;
}

function fromLine(given: string, index: number): Cookie[] {
  const httpOnly = given.startsWith(HTTP_ONLY);
  const line = (httpOnly ? given.slice(HTTP_ONLY.length) : given).trim();
  if (line === '' || line.startsWith('#')) return [];

  // Pasting through a terminal turns the tabs into spaces.
  const fields = /^(\S+)\s+(true|false)\s+(\S+)\s+(true|false)\s+(-?[\d.]*)(?:\t| +)([^\t ]*)\s*(.*)$/is.exec(
    line,
  );
  if (!fields) throw new Error(`Line ${index + 1} is not a cookie. ${FORMATS}`);
  const [, domain, below, path, secure, expires, name, value] = fields;
  return [
    {
      name: name!,
      value: value!,
      domain: scoped(domain!, /true/i.test(below!)),
      path: path!,
      expires: expiry(expires),
      httpOnly,
      secure: /true/i.test(secure!),
    },
  ];
}

function fromJson(text: string): Cookie[] {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    // The parser's message would quote a part of a cookie.
    throw new Error(`It is not valid JSON. ${FORMATS}`);
  }
  const list = Array.isArray(parsed) ? parsed : (parsed as { cookies?: unknown }).cookies;
  return Array.isArray(list) ? list.map(fromEntry) : [];
}

function fromEntry(entry: Record<string, unknown> | null, index: number): Cookie {
  const { name, value, domain, path, hostOnly, session, sameSite, ...rest } = entry ?? {};
  if (typeof name !== 'string' || typeof value !== 'string' || typeof domain !== 'string') {
    throw new Error(`Entry ${index + 1} lacks a name, a value or a domain. ${FORMATS}`);
  }
  const secure = rest.secure === true;
  const policy = SAME_SITE.get(typeof sameSite === 'string' && sameSite.toLowerCase());
  return {
    name,
    value,
    domain: typeof hostOnly === 'boolean' ? scoped(domain, !hostOnly) : domain,
    path: typeof path === 'string' && path ? path : '/',
    expires: session === true ? -1 : expiry(rest.expirationDate ?? rest.expires ?? rest.expiry),
    httpOnly: rest.httpOnly === true,
    secure,
    // Firefox exports "none" for cookies that are not secure, which Chromium would drop.
    sameSite: policy === 'None' && !secure ? undefined : policy,
  };
}

function scoped(domain: string, coversBelow: boolean): string {
  return domain.replace(/^\.?/, coversBelow ? '.' : '');
}

/** Most exporters give seconds, and some milliseconds or a date. */
function expiry(given: unknown): number {
  if (typeof given !== 'number' && typeof given !== 'string') return -1;
  const number = Number(given);
  const time = Number.isNaN(number) ? Date.parse(String(given)) : number;
  if (!(time > 0)) return -1;
  let seconds = time;
  while (seconds > 1e11 && Number.isFinite(seconds)) seconds /= 1000;
  return seconds;
}
