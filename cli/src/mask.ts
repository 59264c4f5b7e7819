import type { Host } from '@claw/core';
import { oneLine } from '@claw/core/lib';

// Masking a shorter value, such as "ollama", would damage ordinary text.
/** @limit The length of a secret that is masked. */
const MIN_MASKED_CHARS = 8;
/** Where claw shortens a text, it leaves this. */
const CUT = '…';
/** A shorter part of a secret may be a start that many share, such as `sk-proj-`. */
const MIN_PART_CHARS = 12;
/** Each part holds a whole block, so only those are looked for. */
const BLOCK = MIN_PART_CHARS / 2;
const MAX_KEY_CHARS = 128;
/** Letters and digits that are mixed as no name or date mixes them. */
const GENERATED =
  /[a-zA-Z]\d{1,8}[a-zA-Z]{1,8}\d|\d[a-zA-Z]{1,8}\d{1,8}[a-zA-Z]|(?:[a-z][A-Z\d]{1,4}[a-z]?){3}/;

type Span = [start: number, end: number];

/** Hides secrets in text. A replaced value stays known, since it may still be live. */
export class SecretMask {
  /** Each spelling of a secret with what stands for it, the longest first. */
  #entries: [spelling: string, label: string][] = [];
  readonly #values = new Set<string>();

  add(name: string, value: string): void {
    if (value.length < MIN_MASKED_CHARS || this.#values.has(value)) return;
    this.#values.add(value);
    const added = spellingsOf(value).map((spelling): [string, string] => [spelling, `[secret ${name}]`]);
    this.#entries = [...this.#entries, ...added].toSorted(([a], [b]) => b.length - a.length);
  }

  apply(text: string): string {
    const masked = this.#entries.reduce(
      (result, [spelling, label]) => result.replaceAll(spelling, () => label),
      text,
    );
    const parts = this.#entries.flatMap(([spelling, label]) =>
      partsIn(masked, spelling).map(([start, end]) => ({ start, end, label })),
    );
    let [result, done] = ['', 0];
    for (const { start, end, label } of parts.toSorted((a, b) => a.start - b.start)) {
      if (start >= done) result += masked.slice(done, start) + label;
      done = Math.max(done, end);
    }
    return result + masked.slice(done);
  }

  applySoFar(text: string): ReturnType<Host['redactSoFar']> {
    const end = text.length - Math.max(0, ...this.#entries.map(([spelling]) => overlap(text, spelling)));
    const [shown, held] = [this.apply(text.slice(0, end)), text.slice(end)];
    // The end of one secret may look like the start of another.
    const splitsOne = held !== '' && shown + this.apply(held) !== this.apply(text);
    return splitsOne ? { shown: '', held: text } : { shown, held };
  }
}

/** As it is, and as it comes out in JSON, a URL or Markdown, and on one line. */
function spellingsOf(value: string): string[] {
  const encoded = [
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value.toWellFormed()),
    value.replaceAll(/[\\*_`[\]]/g, '\\$&'),
  ];
  return [...new Set([value, ...encoded, oneLine(value, Infinity)])].filter(
    ({ length }) => length >= MIN_MASKED_CHARS,
  );
}

/** The long parts of a secret that stand beside a cut, or that no other text would hold by chance. */
function partsIn(text: string, secret: string): Span[] {
  // Long secrets, such as signed tokens and PEM keys, share whole lines with their like.
  const isLong = secret.length > MAX_KEY_CHARS;
  return sharedRuns(text, secret, isLong).filter(([start, end]) => {
    if (end - start < MIN_PART_CHARS) return false;
    return (
      text[start - 1] === CUT || text[end] === CUT || (!isLong && GENERATED.test(text.slice(start, end)))
    );
  });
}

/** Each stretch of `text` that holds a whole block of the secret and goes on like it. */
function sharedRuns(text: string, secret: string, onlyEnds: boolean): Span[] {
  const last = secret.length - BLOCK;
  const blocks = onlyEnds
    ? [0]
    : Array.from({ length: Math.ceil(last / BLOCK) }, (_, index) => index * BLOCK);
  const runs: Span[] = [];
  for (const offset of [...blocks, last]) {
    const block = secret.slice(offset, offset + BLOCK);
    for (let at = text.indexOf(block); at >= 0;) {
      const shift = offset - at;
      let [start, end] = [at, at + BLOCK];
      while (start > 0 && text[start - 1] === secret[start - 1 + shift]) start--;
      while (end < text.length && text[end] === secret[end + shift]) end++;
      runs.push([start, end]);
      at = text.indexOf(block, end);
    }
  }
  return runs;
}

/** The length of the longest text with which `first` ends and `second` begins. */
function overlap(first: string, second: string): number {
  for (let at = Math.max(0, first.length - second.length); at < first.length; at++)
    if (first[at] === second[0] && second.startsWith(first.slice(at))) return first.length - at;
  return 0;
}
