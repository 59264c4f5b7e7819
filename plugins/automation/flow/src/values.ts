// References such as `{{fetch.items.0.title}}`. They are looked up, and never evaluated.
import { isRecord } from '@claw/core/lib';
import { quoted } from './problems.ts';

const PLACEHOLDER = /\{\{([^{}]*)\}\}/g;
const ONLY_PLACEHOLDER = /^\{\{([^{}]*)\}\}$/;
const KEY = /^[\p{L}\p{M}\p{N}_$@-]+$/u;

/** `input`, and the latest result of each step that has run. */
export type Values = Map<string, unknown>;

export interface Reference {
  /** The first that has a value counts. Each begins with `input` or a step. */
  paths: [source: string, ...keys: string[]][];
  optional: boolean;
}

export function isName(text: string): boolean {
  return text.length <= 64 && KEY.test(text);
}

/** Reads `a.b`, `a.b?` or `a.b | c.d`. Anything else gives nothing. */
export function parseReference(text: string): Reference | undefined {
  const optional = text.trimEnd().endsWith('?');
  const choices = (optional ? text.trimEnd().slice(0, -1) : text).split('|');
  const paths = choices.map((choice) => choice.trim().split('.')) as Reference['paths'];
  return paths.flat().every((key) => KEY.test(key)) ? { paths, optional } : undefined;
}

/** What stands between each pair of double braces, in all the strings of a JSON value. */
export function placeholdersIn(template: unknown): string[] {
  if (typeof template === 'string') return Array.from(template.matchAll(PLACEHOLDER), ([, text]) => text!);
  return typeof template === 'object' && template ? Object.values(template).flatMap(placeholdersIn) : [];
}

export function isPlaceholder(value: unknown): boolean {
  return typeof value === 'string' && ONLY_PLACEHOLDER.test(value);
}

/** An optional reference that has no value gives null. Any other throws. */
export function lookUp(text: string, values: Values): unknown {
  const { paths, optional } = parseReference(text)!;
  const found = paths.map(([source, ...keys]) => keys.reduce(fieldOf, values.get(source)));
  const value = found.find((each) => each !== undefined && each !== null);
  if (value !== undefined || optional || found.includes(null)) return value ?? null;
  const [source] = paths[0]!;
  const whole = values.get(source);
  const fields = isRecord(whole) ? ` ${quoted(source)} has ${quoted(Object.keys(whole).join(', '))}.` : '';
  throw new Error(`${quoted(text)} has no value.${fields} End it with ? if it may be missing.`);
}

function fieldOf(holder: unknown, key: string): unknown {
  const has = typeof holder === 'object' && holder !== null && Object.hasOwn(holder, key);
  return has ? (holder as Record<string, unknown>)[key] : undefined;
}

/**
 * Puts the values in a template. A string that is one placeholder becomes the value itself, with its type.
 * What is put in is not searched for placeholders.
 */
export function fill(template: unknown, values: Values, maxBytes: number): unknown {
  let bytes = 0;
  function take(text: string): unknown {
    const value = lookUp(text, values);
    bytes += Buffer.byteLength(JSON.stringify(value));
    if (bytes <= maxBytes) return value;
    throw new Error(`with ${quoted(text)}, the values are over the limit of ${maxBytes / 1000} kB.`);
  }
  function filled(part: unknown): unknown {
    if (Array.isArray(part)) return part.map(filled);
    if (isRecord(part))
      return Object.fromEntries(Object.entries(part).map(([key, each]) => [key, filled(each)]));
    if (typeof part !== 'string') return part;
    if (isPlaceholder(part)) return take(part.slice(2, -2));
    return part.replaceAll(PLACEHOLDER, (_, text: string) => asText(take(text)));
  }
  return filled(template);
}

export function asText(value: unknown): string {
  if (value === null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}
