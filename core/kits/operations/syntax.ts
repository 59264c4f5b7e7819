// How an operation's input is spelt as words. The command line and the chat share it.
import type { OperationDeclaration, Schema } from '../../contracts/index.ts';

export interface PropertySchema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  items?: PropertySchema;
}

export interface Positional {
  key: string;
  schema: PropertySchema;
  isRequired: boolean;
  /** It takes all the remaining words. */
  takesRest: boolean;
}

export function propertiesOf(schema: Schema | undefined): Record<string, PropertySchema> {
  return (schema as { properties?: Record<string, PropertySchema> } | undefined)?.properties ?? {};
}

export function positionalsOf({ input, positional = [] }: OperationDeclaration): Positional[] {
  const { required = [] } = (input ?? {}) as { required?: string[] };
  return positional.map((word) => {
    const key = word.replace(/\.\.\.$/, '');
    const schema = propertiesOf(input)[key] ?? {};
    const isRequired = required.includes(key) && schema.default === undefined;
    return { key, schema, isRequired, takesRest: key !== word || schema.type === 'array' };
  });
}

/** The properties that are not positional. */
export function flagsOf(declaration: OperationDeclaration): Record<string, PropertySchema> {
  const positional = new Set(positionalsOf(declaration).map(({ key }) => key));
  return Object.fromEntries(
    Object.entries(propertiesOf(declaration.input)).filter(([key]) => !positional.has(key)),
  );
}

/** `baseUrl` becomes `--base-url`. */
export function flagOf(key: string): string {
  return `--${kebabCase(key)}`;
}

/** What the user calls a property: its flag, or else its name. */
export function spellingOf(declaration: OperationDeclaration, key: string): string {
  return Object.hasOwn(flagsOf(declaration), key) ? flagOf(key) : key;
}

/** Such as `<id> [text...]`. */
export function usageOf(declaration: OperationDeclaration): string {
  const words = positionalsOf(declaration).map(({ key, isRequired, takesRest }) => {
    const word = `${kebabCase(key)}${takesRest ? '...' : ''}`;
    return isRequired ? `<${word}>` : `[${word}]`;
  });
  return words.join(' ');
}

/** The part of the input that these positional words give. */
export function readPositionals(declaration: OperationDeclaration, words: string[]): Record<string, unknown> {
  const given = positionalsOf(declaration).slice(0, words.length);
  const entries = given.map(({ key, schema, takesRest }, index) => {
    const own = takesRest ? words.slice(index) : [words[index]!];
    if (schema.type === 'array') return [key, own.map((word) => readWord(word, schema.items))];
    return [key, readWord(own.join(' '), schema)];
  });
  return Object.fromEntries(entries);
}

/** A word as the type that its schema asks for. One that is no number stays text, so that the check names it. */
export function readWord(word: string, { type }: PropertySchema = {}): string | number {
  const isNumeric = type === 'integer' || type === 'number';
  return isNumeric && word.trim() !== '' && Number.isFinite(Number(word)) ? Number(word) : word;
}

function kebabCase(key: string): string {
  return key.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
