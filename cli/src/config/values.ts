// YAML alone cannot tell whether `no`, `1.10` or `"45"` is text. The schema of each setting can.
import { type Document, isScalar, visit } from 'yaml';
import { type SchemaNode, schemasFor } from './schema.ts';

/** @limit How deeply the values of config.yaml may be nested. */
const MAX_DEPTH = 32;
const YES = /^(true|yes|on)$/i;
const NO = /^(false|no|off)$/i;
const NUMBER = /^[+-]?\d+(\.\d+)?$/;

/** A value as YAML reads it, and as it was written. */
class Word {
  readonly value: unknown;
  readonly text: string;

  constructor(value: unknown, source?: string) {
    this.value = value;
    this.text = typeof value === 'string' ? value : (source ?? String(value));
  }
}

/** What a document holds, in the types that `schemas` ask for. A key with no value counts as absent. */
export function valuesOf(document: Document, schemas: SchemaNode[]): unknown {
  const copy = document.clone();
  visit(copy, {
    Pair: (_, { value }) => (isEmpty(value) ? visit.REMOVE : undefined),
    Scalar(place, node) {
      if (place !== 'key' && node.value !== null) node.value = new Word(node.value, node.source);
    },
  });
  return fit(copy.toJS(), schemas, 0);
}

export function isEmpty(node: unknown): boolean {
  return node === null || (isScalar(node) && node.value === null);
}

export function allows(schemas: SchemaNode[], type: string): boolean {
  return schemas.some((schema) => [schema.type].flat().includes(type));
}

function fit(value: unknown, schemas: SchemaNode[], depth: number): unknown {
  if (depth > MAX_DEPTH) throw new Error(`it is nested more than ${MAX_DEPTH} levels deep, or holds itself`);
  const child = (key: string | number, each: unknown): unknown =>
    fit(each, schemasFor(schemas, String(key)), depth + 1);

  if (value instanceof Word) return fitWord(value, schemas);
  if (Array.isArray(value)) return value.map((each, index) => child(index, each));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, child(key, each)]));
}

function fitWord({ value, text }: Word, given: SchemaNode[]): unknown {
  const schemas = given.flatMap((schema) => schema.anyOf ?? schema);
  const flag = YES.test(text) ? true : NO.test(text) ? false : undefined;
  const meant = flag === undefined ? [text.toLowerCase()] : [text.toLowerCase(), flag ? 'on' : 'off'];
  const choices = schemas.flatMap((schema) => schema.enum ?? []);
  const choice = choices.find((each) => meant.includes(String(each).toLowerCase()));
  if (choice !== undefined) return choices.includes(value) ? value : choice;

  const isNumeric = allows(schemas, 'number') || allows(schemas, 'integer');
  if (allows(schemas, 'string')) {
    const fits = typeof value === 'boolean' ? allows(schemas, 'boolean') : isNumeric;
    return fits && String(value) === text ? value : text;
  }
  if (flag !== undefined && allows(schemas, 'boolean')) return flag;
  return isNumeric && NUMBER.test(text) ? Number(text) : value;
}
