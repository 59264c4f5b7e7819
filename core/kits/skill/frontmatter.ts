import { type Document, isScalar, type Scalar } from 'yaml';
import { isRecord } from '../../lib/settings.ts';
import { parseYaml } from '../formats/yaml.ts';

export type Fields = Record<string, unknown>;

// The time that YAML takes grows faster than its length, so a longer block is not parsed.
/** @limit The frontmatter of a SKILL.md. */
export const MAX_FRONTMATTER_CHARS = 64 * 1024;
/** Phones make a dash of three hyphens. */
const RULE = /^(-{3,}|[—–]-?)\s*$/;
const KEY_LINE = /^([A-Za-z_][\w-]*):(?=\s|$)/;

export interface Frontmatter {
  /** The text between the fences. */
  block: string;
  fields: Fields;
  /** The keys whose values are not valid YAML, and are kept as they were written. */
  unread: string[];
  body: string;
  warnings: string[];
}

export function linesOf(text: string): string[] {
  return text.replace(/^\uFEFF/, '').split(/\r\n?|\n/);
}

export function isFence(line: string): boolean {
  return line.trimEnd() === '---';
}

/** Splits a SKILL.md, and makes what it can of a block that is badly fenced or is not valid YAML. */
export function readFrontmatter(text: string): Frontmatter {
  const all = linesOf(text);
  const lines = all.slice(Math.max(0, all.findIndex(isFilled)));
  const opened = RULE.test(lines[0]!);
  if (!opened && !/^(name|description):/i.test(lines[0]!)) {
    return {
      block: '',
      fields: {},
      unread: [],
      body: lines.join('\n').trim(),
      warnings: ['it has no frontmatter'],
    };
  }

  const rest = opened ? lines.slice(1) : lines;
  const fence = rest.findIndex(
    (line) => line.trimEnd() === (opened ? lines[0]!.trimEnd() : '---') || isFence(line),
  );
  const end = fence === -1 ? [...rest, ''].findIndex((line) => !isFilled(line)) : fence;
  // YAML takes a no-break space for a letter, and refuses a tab as indentation.
  const block = rest
    .slice(0, end)
    .join('\n')
    .replaceAll('\u00A0', ' ')
    .replaceAll(/^\t+/gm, (tabs) => '  '.repeat(tabs.length));
  if (block.length > MAX_FRONTMATTER_CHARS) throw new Error('its frontmatter is over the limit of 64 KiB');

  const whole = parseMap(block);
  const { fields, unread } = whole ? { fields: whole, unread: [] } : parseEachKey(block);
  const warnings = [
    ...(opened && fence !== -1 ? [] : ['its frontmatter lacks a --- line']),
    ...(whole || block.trim() === '' ? [] : ['its frontmatter is not valid YAML']),
  ];
  return {
    block,
    fields: Object.fromEntries(Object.entries(fields).map(([key, value]) => [key.toLowerCase(), value])),
    unread,
    body: rest
      .slice(end + 1)
      .join('\n')
      .trim(),
    warnings,
  };
}

/** Nothing, unless the text is a YAML or JSON mapping. Every scalar stays a string, as `007` should. */
export function parseMap(text: string): Fields | undefined {
  try {
    const document = parseBlock(text, 'failsafe');
    const value: unknown = document.errors.length === 0 ? document.toJS({ maxAliasCount: 20 }) : undefined;
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** To YAML, "Posts to #general" ends in a comment. Its author means all of it. */
export function parseBlock(text: string, schema: 'failsafe' | 'core'): Document {
  const document = parseYaml(text, { schema, prettyErrors: false, logLevel: 'silent' });
  const description = document.get('description', true);
  if (isScalar(description) && isCutAtHash(description, text)) {
    description.value = description.source + text.slice(description.range![1]).split('\n', 1)[0]!;
    description.comment = undefined;
  }
  return document;
}

export function isCutAtHash({ type, range }: Scalar, text: string): boolean {
  return type === 'PLAIN' && range![0] < range![1] && /^ #[^\s#]/.test(text.slice(range![1]));
}

function parseEachKey(block: string): Pick<Frontmatter, 'fields' | 'unread'> {
  const entries: [string, unknown][] = [];
  const unread: string[] = [];
  for (const piece of block.split(/\n(?=[A-Za-z_][\w-]*:(?:\s|$))/)) {
    const [label, key] = KEY_LINE.exec(piece) ?? [];
    if (!key) continue;
    const parsed = parseMap(piece);
    if (!parsed) unread.push(key.toLowerCase());
    entries.push([key, parsed ? parsed[key] : piece.slice(label!.length).trim()]);
  }
  return { fields: Object.fromEntries(entries), unread };
}

function isFilled(line: string): boolean {
  return line.trim() !== '';
}
