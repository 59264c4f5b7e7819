import { oneLine } from '../../lib/format.ts';
import { isRecord } from '../../lib/settings.ts';
import { type Extensions, readExtensions, strings } from './extensions.ts';
import { readFrontmatter } from './frontmatter.ts';

export const MAX_NAME_CHARS = 64;
/** @limit The part of a skill's description that is kept. */
const MAX_DESCRIPTION_CHARS = 1536;
/** All but a lone joiner, which Persian, Indic scripts and emoji need. */
const INVISIBLE = /(?!(?<=[^\p{ASCII}\p{Cf}])[\u200C\u200D][^\p{ASCII}\p{Cf}])\p{Cf}/gu;

export interface ParsedSkill extends Extensions {
  /** Always of the form that `skillName` gives. */
  name: string;
  /** On one line. It is empty when neither the frontmatter nor the body has one. */
  description: string;
  body: string;
  /** What was wrong and has been made up for, each to follow the skill's name. */
  warnings: string[];
}

/** Reads a SKILL.md leniently. It throws only when the frontmatter is too long to parse. */
export function parseSkill(text: string, folderName: string): ParsedSkill {
  const { fields, unread, body, warnings } = readFrontmatter(text);
  const stated = [fields.description, fields.when_to_use].map(prose).join(' ').trim();
  const description = stated || prose(fields.summary) || firstParagraph(body);
  if (!stated && description) warnings.push('it states no description, so other text stands in');
  if (unread.includes('metadata'))
    warnings.push('its metadata cannot be read, so its requirements are unknown');
  if (text.includes('\uFFFD'))
    warnings.push('some of its letters are not UTF-8 text, and are lost. Save it as UTF-8');
  return {
    ...readExtensions(fields),
    name: skillName(prose(fields.name)) || skillName(folderName) || 'skill',
    description: oneLine(description.replaceAll(INVISIBLE, ''), MAX_DESCRIPTION_CHARS),
    body,
    warnings,
  };
}

/** The nearest name that the specification allows: lower-case letters and digits, with single hyphens. */
export function skillName(text: string): string {
  const words =
    text
      .normalize('NFKC')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return Array.from(words.join('-')).slice(0, MAX_NAME_CHARS).join('').replace(/-$/, '');
}

/** YAML takes `[draft] text` for a list, and an indented `Use when: text` for a mapping. */
function prose(value: unknown): string {
  if (!isRecord(value)) return strings(value).join(', ');
  return Object.entries(value)
    .map(([key, text]) => `${key}: ${strings(text).join(', ')}`)
    .join(' ');
}

function firstParagraph(body: string): string {
  const beforeCode = body.split(/^(?:```|~~~)/m, 1)[0]!;
  const text = beforeCode.replaceAll(/^(?:#|<|\[?!\[|\||[-=*_]{3}).*/gm, '').replaceAll(/^>[ \t]*/gm, '');
  return text.split(/\n[ \t]*\n/).find((paragraph) => /\p{L}/u.test(paragraph)) ?? '';
}
