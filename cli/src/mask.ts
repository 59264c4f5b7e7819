import type { Host } from '@claw/core';
import { oneLine } from '@claw/core/lib';

/** Masking a shorter value, such as "ollama", would damage ordinary text. */
const SHORTEST_MASKED = 8;
/** Where claw shortens a text, it leaves this. */
const CUT = '…';
/** Beside a cut, half of a secret is masked, or this much of a long one. Less may be a common start, like `sk-proj-`. */
const SHORTEST_PART = { least: 6, most: 12 };

/** Hides secrets in text. A replaced value stays known, since it may still be live. */
export class Mask {
  /** Each spelling of a secret with what stands for it, the longest first. */
  #entries: [spelling: string, label: string][] = [];
  readonly #values = new Set<string>();

  add(name: string, value: string): void {
    if (value.length < SHORTEST_MASKED || this.#values.has(value)) return;
    this.#values.add(value);
    const added = spellingsOf(value).map((spelling): [string, string] => [spelling, `[secret ${name}]`]);
    this.#entries = [...this.#entries, ...added].toSorted(([a], [b]) => b.length - a.length);
  }

  apply(text: string): string {
    const masked = this.#entries.reduce(
      (result, [spelling, label]) => result.replaceAll(spelling, () => label),
      text,
    );
    return masked.includes(CUT) ? this.#entries.reduce(withoutParts, masked) : masked;
  }

  applySoFar(text: string): ReturnType<Host['redactSoFar']> {
    const end = text.length - Math.max(0, ...this.#entries.map(([spelling]) => overlap(text, spelling)));
    const [shown, held] = [this.apply(text.slice(0, end)), text.slice(end)];
    // The end of one secret may look like the start of another.
    const splitsOne = held !== '' && shown + this.apply(held) !== this.apply(text);
    return splitsOne ? { shown: '', held: text } : { shown, held };
  }
}

/** As it is, and as it comes out in JSON, in a URL and on one line. */
function spellingsOf(value: string): string[] {
  const encoded = [JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())];
  return [...new Set([value, ...encoded, oneLine(value, Infinity)])].filter(
    ({ length }) => length >= SHORTEST_MASKED,
  );
}

/** Masks the start of a secret before a cut, and its end after one. */
function withoutParts(text: string, [spelling, label]: [string, string]): string {
  const shortest = Math.max(
    SHORTEST_PART.least,
    Math.min(SHORTEST_PART.most, Math.ceil(spelling.length / 2)),
  );
  if (!text.includes(spelling.slice(0, shortest)) && !text.includes(spelling.slice(-shortest))) return text;
  const pieces = text.split(CUT).map((piece, index, { length }) => {
    const tail = index > 0 ? overlap(spelling, piece) : 0;
    const rest = tail >= shortest ? label + piece.slice(tail) : piece;
    const head = index < length - 1 ? overlap(rest, spelling) : 0;
    return head >= shortest ? rest.slice(0, -head) + label : rest;
  });
  return pieces.join(CUT);
}

/** The length of the longest text with which `first` ends and `second` begins. */
function overlap(first: string, second: string): number {
  for (let at = Math.max(0, first.length - second.length); at < first.length; at++)
    if (first[at] === second[0] && second.startsWith(first.slice(at))) return first.length - at;
  return 0;
}
