import type { OperationDeclaration } from '../../contracts/index.ts';
import {
  flagOf,
  flagsOf,
  positionalsOf,
  type PropertySchema,
  readPositionals,
  readWord,
  usageOf,
} from './syntax.ts';

/** A quote counts only around a whole word or a flag's value, so an apostrophe is no trouble. */
const WORD = /(\s*)((?:--|[—–])[\w-]+=)?("[^"]*"(?!\S)|“[^”]*”(?!\S)|'[^']*'(?!\S)|\S+)/g;
const QUOTED = /^("[^"]*"|“[^”]*”|'[^']*')$/;

interface Word {
  /** Without its quotes. */
  text: string;
  /** As it was typed, with the space before it. */
  typed: string;
}

/** Reads an operation's input from what follows its name in a chat message. Throws, with the usage, if that cannot be done. */
export function readChatInput(
  name: string,
  declaration: OperationDeclaration,
  text: string,
): Record<string, unknown> {
  const refuse = (problem: string): Error =>
    new Error(`${problem} Write \`${chatUsage(name, declaration)}\`.`);
  const known: Record<string, PropertySchema> = { json: { type: 'boolean' }, ...flagsOf(declaration) };
  const flags = new Map(Object.entries(known).map((entry) => [flagOf(entry[0]), entry]));
  const positionals = positionalsOf(declaration);
  const last = positionals.at(-1);
  const endsInText = !!last?.takesRest && last.schema.type !== 'array';

  const input: Record<string, unknown> = {};
  const plain: Word[] = [];
  const words = splitWords(text);
  for (let word = words.shift(); word; word = words.shift()) {
    // A phone turns two hyphens into a dash.
    const [, flag, attached] = /^(?:--|[—–])([\w-]+)(?:=(.*))?$/s.exec(word.text) ?? [];
    const [key, schema] = (!QUOTED.test(word.typed.trim()) && flags.get(`--${flag}`)) || [];
    if (!key || !schema) {
      if (word.typed.trim().startsWith('--') && !endsInText) throw refuse(`${word.text} is not an option.`);
      plain.push(word);
    } else if (schema.type === 'boolean') {
      if (attached !== undefined) throw refuse(`--${flag} takes no value.`);
      input[key] = true;
    } else {
      const value = attached ?? words.shift()?.text;
      if (value === undefined) throw refuse(`--${flag} needs a value.`);
      const earlier = (input[key] ?? []) as unknown[];
      input[key] =
        schema.type === 'array' ? [...earlier, readWord(value, schema.items)] : readWord(value, schema);
    }
  }

  if (plain.length > positionals.length && !last?.takesRest) throw refuse('That has too many words.');
  const missing = positionals.slice(plain.length).find(({ isRequired }) => isRequired);
  if (missing) throw refuse(`The ${missing.key} is missing.`);
  // Text of several words keeps its quotes, spaces and line breaks.
  const rest = endsInText && plain.length > positionals.length ? plain.splice(positionals.length - 1) : [];
  const restAsTyped =
    rest.length > 0
      ? [
          rest
            .map(({ typed }) => typed)
            .join('')
            .trim(),
        ]
      : [];
  return { ...input, ...readPositionals(declaration, [...plain.map((word) => word.text), ...restAsTyped]) };
}

/** Such as `/job add [text...] [--at VALUE]`, without what counts only at a terminal. */
export function chatUsage(name: string, declaration: OperationDeclaration): string {
  const flags = Object.entries(flagsOf(declaration))
    .filter(([key]) => !declaration.terminalOnly?.includes(key))
    .map(([key, { type }]) => `[${flagOf(key)}${type === 'boolean' ? '' : ' VALUE'}]`);
  return [`/${name}`, usageOf(declaration), ...flags].filter(Boolean).join(' ');
}

function splitWords(text: string): Word[] {
  return Array.from(text.trimEnd().matchAll(WORD), ([typed, , flag = '', body = '']) => ({
    text: flag + (QUOTED.test(body) ? body.slice(1, -1) : body),
    typed,
  }));
}
