import { stripVTControlCharacters } from 'node:util';

/** @limit The unread output of a command that is kept whole. */
const MAX_WHOLE_CHARS = 4_000_000;
/** Of more, this many are kept from the start, and as many from the end. */
const KEPT = 250_000;
/** Longer than any secret. */
const MAX_SECRET_CHARS = 8192;

/**
 * What a command has written and the model has not read. Text is masked before it is cut, so that no
 * cut leaves two halves of a secret.
 */
export class CommandOutput {
  readonly #redact: (text: string) => string;
  #head = '';
  #dropped = 0;
  #tail = '';
  /** The end of what was last taken. */
  #taken = '';

  constructor(redact: (text: string) => string) {
    this.#redact = redact;
  }

  /** How many characters are missing from what `take` returns next. */
  get dropped(): number {
    return this.#dropped;
  }

  add(text: string): void {
    this.#tail += text;
    if (this.#tail.length < (this.#head ? 4 * KEPT : MAX_WHOLE_CHARS)) return;
    const masked = this.#masked(this.#tail);
    const start = this.#head ? 0 : KEPT;
    const end = Math.max(start, masked.length - KEPT);
    this.#head ||= masked.slice(0, start);
    this.#dropped += end - start;
    this.#tail = masked.slice(end);
    this.#taken = '';
  }

  /** Until the command has `ended`, an unfinished word stays behind, since it may be the start of a secret. */
  take(ended: boolean): string {
    const held = ended ? 0 : this.#tail.slice(-MAX_SECRET_CHARS).split(/\s/).at(-1)!.length;
    const ready = this.#tail.slice(0, this.#tail.length - held);
    const gap = this.#dropped > 0 ? `\n[${this.#dropped} characters were dropped here.]\n` : '';
    const text = this.#head + gap + this.#masked(ready);

    this.#taken = (this.#taken + ready).slice(-MAX_SECRET_CHARS);
    this.#tail = this.#tail.slice(ready.length);
    this.#head = '';
    this.#dropped = 0;
    return readable(text);
  }

  /** A secret with spaces in it may have begun in what was taken before. Its rest is masked still. */
  #masked(text: string): string {
    const [before, whole] = [this.#redact(this.#taken), this.#redact(this.#taken + text)];
    let same = 0;
    while (same < before.length && before[same] === whole[same]) same++;
    return whole.slice(same);
  }
}

/** As a terminal would leave it: no colour codes, and only the last state of a progress bar. */
function readable(text: string): string {
  return stripVTControlCharacters(text)
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .replaceAll('\0', '␀')
    .toWellFormed();
}
