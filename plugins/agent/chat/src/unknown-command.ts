import type { Context, Conversation } from '@claw/core';
import { nearest } from '@claw/core/lib';
import { parseCommand } from './command-catalogue.ts';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

/**
 * Whether a message that names no command was meant as one. A skill's name is for the agent, and so is a sentence
 * such as "/tmp is full", unless its first word is one slip away from a command.
 */
export async function isMistypedCommand(
  ctx: Ctx,
  conversation: Conversation,
  text: string,
): Promise<boolean> {
  const parsed = parseCommand(text.trim());
  if (!parsed || (parsed.rest !== '' && !commandNear(ctx, parsed.name))) return false;
  for (const { name, declaration } of ctx.list('turnHooks')) {
    if (!declaration.hasCommands) continue;
    const asked = ctx.load('turnHooks', name).then((hook) => hook.hasCommand?.(parsed.name, conversation));
    if (await asked.catch(() => true)) return false;
  }
  return true;
}

export function describeUnknownCommand(ctx: Ctx, name: string): string {
  const near = commandNear(ctx, name);
  return `There is no /${name} command.${near ? ` Did you mean /${near}?` : ''} /help lists them, and without the slash I take it as a message.`;
}

/** One letter is missing, added or wrong, or two have changed places. */
function commandNear(ctx: Ctx, word: string): string | undefined {
  const names = [...ctx.list('commands'), ...ctx.list('operations')].map(({ name }) => name.split(' ')[0]!);
  const near = nearest(word, names);
  if (!near || near === word || Math.min(word.length, near.length) < 4) return undefined;
  const shortened = (text: string): string[] => [
    text,
    ...Array.from(text, (_, at) => text.slice(0, at) + text.slice(at + 1)),
  ];
  return shortened(word).some((each) => shortened(near).includes(each)) ? near : undefined;
}
