// The command line's form of an operation.
import type { CliDeclaration, OperationDeclaration } from '@claw/core';
import { flagsOf, propertiesOf, readPositionals, usageOf } from '@claw/core/lib/operations';
import type { ParsedWords, CommandSession } from './command-session.ts';

const JSON_FLAG = { type: 'boolean', description: 'print JSON' };

export function asCliDeclaration(name: string, declaration: OperationDeclaration): CliDeclaration {
  const { description, aliases, example } = declaration;
  const usage = usageOf(declaration);
  const flags = flagsOf(declaration);
  return {
    description,
    aliases,
    arguments: usage || undefined,
    options: { type: 'object', properties: { ...flags, json: flags.json ?? JSON_FLAG } },
    example: example ?? `claw ${name} ${usage}`.trim(),
  };
}

/** An operation that declares `json` itself gives that flag its own meaning, and its text is what is printed. */
export function runAsCommand(
  session: CommandSession,
  name: string,
  declaration: OperationDeclaration,
  { args, options }: ParsedWords,
): Promise<number> {
  const properties = propertiesOf(declaration.input);
  const flags = Object.entries(options).filter(([key]) => Object.hasOwn(properties, key));
  const input = { ...Object.fromEntries(flags), ...readPositionals(declaration, args) };
  return session.runOperation(name, input, !!options.json && !properties.json);
}
