const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const SPAN = String.raw`(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?)(?![a-z])`;
const IN_WORDS = new RegExp(String.raw`(?:retry|again|wait|resets?)[a-z_ ":]{0,24}?((?:${SPAN} ?)+)`, 'i');
const IN_FIELD = /"retry_?after(?:_?seconds|_?(ms))?": ?"?(\d+(?:\.\d+)?)/i;
/** OpenRouter repeats this header in the body. */
const RESET_IN_BODY = /"x-ratelimit-reset": ?"?(\d+)/i;

/** The wait that a refusal asks for, in its headers, in a field of its body or in its words. */
export function namedWaitMs(headers: Headers | undefined, body: string): number | undefined {
  const [, inMs, amount] = IN_FIELD.exec(body) ?? [];
  return [
    Number(headers?.get('retry-after-ms')),
    msUntil(headers?.get('retry-after')),
    Number(amount) * (inMs ? 1 : 1000),
    spanMs(IN_WORDS.exec(body)?.[1] ?? ''),
    msUntil(RESET_IN_BODY.exec(body)?.[1]),
    Math.max(0, ...resetsOfSpentLimits(headers).map(msUntil)),
  ].find((ms) => ms > 0);
}

/** Each limit has a header for its reset, beside one for what remains of it. */
function resetsOfSpentLimits(headers: Headers | undefined): string[] {
  return [...(headers ?? [])].flatMap(([name, value]) =>
    /ratelimit.*reset/.test(name) && headers!.get(name.replace('reset', 'remaining')) === '0' ? value : [],
  );
}

/** Takes seconds, a span such as `1m30s`, a date, or a Unix time in seconds or milliseconds. */
function msUntil(text: string | null | undefined): number {
  if (!text) return 0;
  const number = Number(text);
  if (Number.isNaN(number)) return spanMs(text) || Date.parse(text) - Date.now() || 0;
  if (number > 1e12) return number - Date.now();
  return number * 1000 - (number > 1e9 ? Date.now() : 0);
}

function spanMs(text: string): number {
  let total = 0;
  for (const [, amount, unit] of text.toLowerCase().matchAll(new RegExp(SPAN, 'g')))
    total += Number(amount) * UNIT_MS[/^(ms|mil)/.test(unit!) ? 'ms' : unit![0]!]!;
  return total;
}
