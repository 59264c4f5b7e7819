// Reads a call's arguments as models really send them. Only what can mean one thing is put right.
import { isLongNumber, isRecord, keepingDigits, messageOf } from '@claw/core/lib';

export type Args = Record<string, unknown>;

export interface ArgumentSchema {
  type?: string | string[];
  enum?: unknown[];
  anyOf?: ArgumentSchema[];
  properties?: Record<string, ArgumentSchema>;
  required?: string[];
  items?: ArgumentSchema;
}

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

export function parseArguments(text: string): Args | Error {
  try {
    const value = parseKeepingDigits(text.trim().replaceAll(/^```(json)?|```$/g, '') || '{}');
    // Some servers encode the arguments twice.
    if (typeof value === 'string' && value.trimStart().startsWith('{')) return parseArguments(value);
    return isRecord(value) && !isLongNumber(value) ? value : new Error('expected an object');
  } catch (error) {
    return new Error(messageOf(error));
  }
}

/** The value as its schema wants it, or else as it is, for the check that follows to refuse. */
export function fitToSchema(value: unknown, schema: ArgumentSchema = {}): unknown {
  const types = typesOf(schema);
  const fitted =
    types.length === 0 || types.some((type) => isOfType(value, type)) ? value : convert(value, types);
  const shape =
    schema.anyOf?.find((branch) => typesOf(branch).some((type) => isOfType(fitted, type))) ?? schema;
  if (Array.isArray(fitted)) return fitted.map((item) => fitToSchema(item, shape.items));
  if (isOfType(fitted, 'object')) return fitProperties(fitted as Args, shape);
  if (!shape.enum || shape.enum.includes(fitted) || fitted === null) return fitted;
  return onlyOneLike(textOf(fitted), shape.enum, (each) => String(each).toLowerCase()) ?? fitted;
}

/** The name as it is known, where only its case and its separators differ. */
export function knownName(given: string, names: string[]): string | undefined {
  return names.includes(given)
    ? given
    : onlyOneLike(given, names, (name) => name.toLowerCase().replaceAll(/[\s_-]/g, ''));
}

/** The first long number among the arguments, which only a tool that takes its arguments as JSON can be given. */
export function findLongNumber(value: unknown): string | undefined {
  if (isLongNumber(value)) return value.rawJSON;
  return typeof value === 'object' && value
    ? Object.values(value).map(findLongNumber).find(Boolean)
    : undefined;
}

function parseKeepingDigits(text: string): unknown {
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
    keepingDigits(value, context),
  );
}

function fitProperties(given: Args, { properties = {}, required = [] }: ArgumentSchema): Args {
  const entries = Object.entries(given).flatMap(([written, value]) => {
    const known = knownName(written, Object.keys(properties));
    const key = known && (known === written || !Object.hasOwn(given, known)) ? known : written;
    const schema = Object.hasOwn(properties, key) ? properties[key] : undefined;
    const types = typesOf(schema);
    // Models often send null, or an empty text for a number, where they mean to leave an argument out.
    const isBlank =
      value === null
        ? !types.includes('null')
        : value === '' && types.length > 0 && !types.includes('string');
    const isLeftOut = isBlank && !required.includes(key) && Object.keys(properties).length > 0;
    return isLeftOut ? [] : [[key, fitToSchema(value, schema)]];
  });
  return Object.fromEntries(entries);
}

function convert(value: unknown, types: string[]): unknown {
  if (typeof value !== 'string') {
    // A number with a fraction may have lost a zero at its end.
    const isWord = typeof value === 'boolean' || isOfType(value, 'integer');
    if (isWord && types.includes('string')) return textOf(value);
    return isWord && types.includes('array') ? [value] : value;
  }
  const text = value.trim();
  if (types.includes('boolean') && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  if (types.some((type) => type === 'number' || type === 'integer') && NUMBER.test(text))
    return parseKeepingDigits(text);
  if (/^[[{]/.test(text)) {
    const { inner } = parseArguments(`{"inner":${text}}`) as Args;
    return types.some((type) => isOfType(inner, type)) ? inner : value;
  }
  // With a comma, it may be one item or several.
  return types.includes('array') && !/[,\n]/.test(text) ? [value] : value;
}

function typesOf({ type, anyOf = [] }: ArgumentSchema = {}): string[] {
  return [type ?? [], ...anyOf.map((branch) => typesOf(branch))].flat();
}

function isOfType(value: unknown, type: string): boolean {
  if (isLongNumber(value)) return type === 'integer' || type === 'number';
  if (type === 'integer') return Number.isInteger(value);
  if (value === null) return type === 'null';
  return type === (Array.isArray(value) ? 'array' : typeof value);
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function onlyOneLike<Known>(
  given: string,
  known: Known[],
  fold: (value: Known | string) => string,
): Known | undefined {
  const alike = known.filter((each) => fold(each) === fold(given));
  return alike.length === 1 ? alike[0] : undefined;
}
