import { oneLine, withoutComments } from '@claw/core/lib';

const REST_OF_LINE = String.raw`[^\r\n]*\r?\n?`;
/** A comment block, or a line with the indented lines that continue it. */
const ENTRY = new RegExp(
  String.raw`\uFEFF?<!--(?:(?!<!--).)*?-->${REST_OF_LINE}|(?=.)${REST_OF_LINE}(?:[ \t]+[^\s*+-]${REST_OF_LINE})*`,
  'gs',
);
const BULLET = /^[-*+] /;
/** Of the scripts in which a space or a sign ends every word. */
const LETTER = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]`;
const NOT_IN_A_WORD = `(?!(?<=${LETTER})${LETTER})`;

export interface Entry {
  /** As it stands in the file. A file is its entries joined. */
  raw: string;
  /** On one line and without comments. It is empty for a blank line. */
  text: string;
  date?: string;
}

/** Each is read only when it is asked for, so that work on a long file can pause. */
export function entriesOf(file: string): IteratorObject<Entry> {
  return file.matchAll(ENTRY).map(([raw]) => ({
    raw,
    text: oneLine(visible(raw)),
    date: /\s<!--\s(\d{4}-\d\d-\d\d)\s[^<>]*-->\s*$/.exec(raw)?.[1],
  }));
}

/** What the model is shown of a file, which is what counts against its budget. */
export function visible(file: string): string {
  return withoutComments(file.replace(/^\uFEFF/, '').replaceAll(/\r\n?/g, '\n')).trim();
}

/** The line for a new entry. Whatever the text holds, it stays one entry and cannot forge or hide a stamp. */
export function lineFor(text: string, stamp: string): string {
  return `- ${oneLine(text).replace(BULLET, '').replaceAll('<!--', '&lt;!--')} <!-- ${stamp} -->`;
}

/** Returns a test for whether a text holds `wanted`, whatever the letter case, width and spacing. */
export function holding(wanted: string): (text: string) => boolean {
  const part = comparable(wanted);
  return (text) => part !== '' && comparable(text).includes(part);
}

/** The same, but the text may not begin or end inside a word: "cat" is not in "vacation". */
export function holdingWords(wanted: string): (text: string) => boolean {
  const part = comparable(wanted);
  const words = new RegExp(`${NOT_IN_A_WORD}${RegExp.escape(part)}${NOT_IN_A_WORD}`, 'u');
  return (text) => part !== '' && words.test(comparable(text));
}

export function comparable(text: string): string {
  return oneLine(text.normalize('NFKC').toLowerCase()).replace(BULLET, '');
}

export function withoutBullet(text: string): string {
  return text.replace(BULLET, '');
}

export function isListItem(text: string): boolean {
  return BULLET.test(text);
}

export function lineEndOf(file: string): string {
  return file.includes('\r\n') ? '\r\n' : '\n';
}
