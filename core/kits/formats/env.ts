// The NAME=value lines of a .env file. Node's own `parseEnv` cuts `ab#cd` short, takes the next line for the
// value of `NAME= `, and drops what it cannot read without a word.
import { withoutCurlyQuotes } from '../../lib/format.ts';

const ASSIGNMENT = /[^\S\n]*(?:export[^\S\n]+)?([A-Za-z_]\w*)[^\S\n]*=/y;
const QUOTED = /[^\S\n]*("[^"]*"|'[^']*'|`[^`]*`)[^\S\n]*(?:#[^\n]*)?(?=\n|$)/y;
/** Web pages put these beside a key, and no editor shows them. */
const ZERO_WIDTH = /[\u200B\u2060\uFEFF]/g;

export interface EnvLine {
  /** With its line end. A value in quotes may span several lines. A file is these joined. */
  raw: string;
  /** From 1. */
  number: number;
  name?: string;
  value?: string;
  /** Why it cannot be read. It never quotes the line. */
  problem?: string;
}

/** Reads text whose lines end in LF. */
export function envLines(text: string): EnvLine[] {
  const lines: EnvLine[] = [];
  for (let start = 0, number = 1; start < text.length;) {
    const line = lineAt(text, start);
    lines.push({ ...line, number });
    start += line.raw.length;
    number += line.raw.split('\n').length - 1;
  }
  return lines;
}

/** Where a name comes twice, the last one holds. */
export function envValues(lines: EnvLine[]): Map<string, string> {
  return new Map(lines.flatMap(({ name, value }) => (value === undefined ? [] : [[name!, value]])));
}

/** The line that gives `name` exactly this value, if there is one. */
export function envLine(name: string, value: string): string | undefined {
  if (/[\r\0]/.test(value) || !value.isWellFormed()) return undefined;
  return ["'", '"', '`', '']
    .map((mark) => `${name}=${mark}${value}${mark}\n`)
    .find((line) => lineAt(line, 0).value === value);
}

function lineAt(text: string, start: number): Omit<EnvLine, 'number'> {
  const upTo = (place: number): string => text.slice(start, text.indexOf('\n', place) + 1 || undefined);
  const raw = upTo(start);
  const [opening, name] = matchAt(ASSIGNMENT, text, start);
  if (!opening) return /^\s*(#|$)/.test(raw) ? { raw } : { raw, problem: 'it is not NAME=value' };

  const [rest, quoted] = matchAt(QUOTED, text, start + opening.length);
  if (rest && quoted) {
    const value = quoted.slice(1, -1);
    return {
      raw: upTo(start + opening.length + rest.length),
      name,
      value: quoted.startsWith('"') ? value.replaceAll('\\n', '\n') : value,
    };
  }
  const value = raw.slice(opening.length).split(/\s#/, 1)[0]!.replaceAll(ZERO_WIDTH, '').trim();
  return /^["'`]/.test(value)
    ? {
        raw,
        name,
        problem: 'its value must end with the quote that opens it, and hold no other of that kind',
      }
    : { raw, name, value: withoutCurlyQuotes(value) };
}

function matchAt(pattern: RegExp, text: string, place: number): (string | undefined)[] {
  pattern.lastIndex = place;
  return pattern.exec(text) ?? [];
}
