import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, readUtf8, replaceFile } from '@claw/core/lib';
import { parseYaml, writeYaml } from '@claw/core/lib/yaml';
import { type Document, type ErrorCode, isMap, LineCounter, visit } from 'yaml';
import type { SchemaNode } from './schema.ts';
import { isEmpty, valuesOf } from './values.ts';

export type Values = Record<string, unknown>;
export type Change = [path: string[], value: unknown];

const FORMAT = 1;
// The time that YAML takes grows faster than its length.
/** @limit The length of config.yaml. */
const MAX_CONFIG_CHARS = 256 * 1024;

const QUOTE_IT =
  'Put a value in single quotes if it holds ": " or \\, or begins with a sign such as * ! @ or %.';
const LINE_UP = 'Write "key: value" with a space, and indent the keys of one section alike.';
const FIXES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  DUPLICATE_KEY: 'Join the two into one.',
  BAD_DQ_ESCAPE: QUOTE_IT,
  BAD_SCALAR_START: QUOTE_IT,
  TAG_RESOLVE_FAILED: QUOTE_IT,
  BLOCK_AS_IMPLICIT_KEY: `${LINE_UP} ${QUOTE_IT}`,
  BAD_INDENT: LINE_UP,
  MULTILINE_IMPLICIT_KEY: LINE_UP,
  MULTIPLE_DOCS: 'Remove that line.',
};
/** The library's words for these quote the value, which might be a pasted key, or speak to programmers. */
const FAULTS: Partial<Record<ErrorCode, string>> = {
  TAG_RESOLVE_FAILED: 'A value begins with !',
  MULTIPLE_DOCS: 'A second document begins',
  UNEXPECTED_TOKEN: 'Something is out of place',
  RESOURCE_EXHAUSTION: 'It is nested too deeply',
};

/** Reads config.yaml. A missing file is an empty one. */
export function readConfig(file: string, schemas: SchemaNode[]): Values {
  const text = readUtf8(file) ?? '';
  return about(file, () => (valuesOf(parseConfig(text), schemas) ?? {}) as Values);
}

/** Reads one setting's value from YAML. */
export function readValue(key: string, text: string, schemas: SchemaNode[]): unknown {
  return about(key, () => valuesOf(parse(text), schemas));
}

/** Applies `changes`, keeping comments and order. Nothing is written if `check` throws on the result. */
export function editConfig(
  file: string,
  schemas: SchemaNode[],
  changes: Change[],
  check: (values: Values) => void,
): void {
  const before = readUtf8(file) ?? '';
  const document = about(file, () => parseConfig(before));
  if (!document.has('version')) document.set('version', FORMAT);
  for (const [path, value] of changes) {
    dropEmptyParents(document, path);
    if (value !== undefined) document.setIn(path, isPlain(value) ? value : document.createNode(value));
    else if (document.hasIn(path)) document.deleteIn(path);
  }
  const text = writeYaml(document);
  check(about(`${file} was not changed`, () => valuesOf(parse(text), schemas) as Values));
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  replaceFile(file, text);
}

function about<Result>(subject: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw new Error(`${subject}: ${messageOf(error)}`, { cause: error });
  }
}

function parseConfig(text: string): Document {
  const document = parse(text);
  if (isEmpty(document.contents)) document.contents = null;
  if (document.contents && !isMap(document.contents))
    throw new Error('expected lines of "key: value" at the top level');
  if (Number(document.get('version') ?? FORMAT) !== FORMAT)
    throw new Error(`this claw reads "version: ${FORMAT}". If a newer one wrote the file, update claw.`);
  return document;
}

function parse(text: string): Document {
  if (text.length > MAX_CONFIG_CHARS) throw new Error('it is over the limit of 256 KiB');
  const lineCounter = new LineCounter();
  const document = parseYaml(text, { stringKeys: true, merge: true, prettyErrors: false, lineCounter });
  function refuse(fault: string, offset: number, fix = ''): never {
    const { line, col } = lineCounter.linePos(offset);
    throw new Error(`${fault} at line ${line}, column ${col}. ${fix}`.trimEnd());
  }

  // An unknown tag is only a warning to YAML, which then drops the word.
  const tag = document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  const error = document.errors[0] ?? tag;
  if (error) refuse(FAULTS[error.code] ?? error.message, error.pos[0], FIXES[error.code]);

  const anchors = new Set<string | undefined>();
  visit(document, {
    Value: (_, { anchor }) => void anchors.add(anchor),
    Alias(_, { source, range }) {
      if (!anchors.has(source)) refuse('A value begins with *', range![0], QUOTE_IT);
    },
  });
  return document;
}

/** `setIn` cannot go through a bare `agents:`. */
function dropEmptyParents(document: Document, path: string[]): void {
  for (let depth = 1; depth < path.length; depth++) {
    const parent = path.slice(0, depth);
    if (isEmpty(document.getIn(parent, true))) document.setIn(parent, document.createNode({}));
  }
}

/** A plain value replaces only the old value, so the comment beside it stays. */
function isPlain(value: unknown): boolean {
  return typeof value !== 'object';
}
