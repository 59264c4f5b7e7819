import type {
  ChatCommandDeclaration,
  CommandInput,
  Context,
  Conversation,
  Inbound,
  TaskRunner,
  Turn,
} from '@claw/core';
import { forAgent } from '@claw/core/lib';
import { findCommand, parseCommand } from './command-catalogue.ts';
import type manifest from './manifest.ts';
import type { SecretEntry } from './secret-entry.ts';
import { describeUnknownCommand, isMistypedCommand } from './unknown-command.ts';

/**
 * The command that a message is, if it is one. A command goes through the inbox like any message, so it too is
 * durable and runs once.
 */
export async function parseCommandInput(
  ctx: Context<typeof manifest>,
  conversation: Conversation,
  { text: given, untrusted, enclosed }: Pick<Inbound, 'text' | 'untrusted' | 'enclosed'>,
): Promise<Pick<CommandInput, 'kind' | 'command' | 'text' | 'untrusted' | 'mode'> | undefined> {
  const said = given.trim();
  const { resetTriggers } = forAgent(ctx.config, conversation.agent);
  const trigger = resetTriggers.find((word) => new RegExp(`^${RegExp.escape(word)}(\\s|$)`, 'i').test(said));
  const text = trigger ? `/new${said.slice(trigger.length)}` : said;

  const command = findCommand(ctx, text);
  if (!command) {
    const isMistyped = !untrusted && !enclosed && (await isMistypedCommand(ctx, conversation, text));
    return isMistyped ? { kind: 'command', command: parseCommand(text)!.name, text, mode: 'now' } : undefined;
  }
  // A command takes only text, so what came with it joins its arguments.
  const whole = enclosed ? { text: `${text}\n\n${enclosed}`, untrusted: true } : { text, untrusted };
  return {
    ...whole,
    kind: 'command',
    command: command.name,
    mode: command.declaration.queued ? 'followup' : 'now',
  };
}

/** Why the sender of this turn may not use a command, if they may not. */
export function whyRefused(
  { who = 'owner', scriptable }: ChatCommandDeclaration,
  turn: Turn,
): string | undefined {
  if (who === 'anyone') return undefined;
  if (turn.origin !== 'owner') return 'Only the owner can use that command.';
  if (turn.inputs[0]!.untrusted && !scriptable)
    return 'That command counts only when you type it, and this one was piped in. Type it in the chat, or give it as the words of `claw ask`.';
  return who === 'private' && !isOwnerAlone(turn)
    ? 'That command works only in your private chat.'
    : undefined;
}

/** With `scope: global` the owner's own DM is a shared conversation, but a reply there goes to them alone. */
export function isOwnerAlone({ conversation, inputs }: Turn): boolean {
  return conversation.audience === 'private' || !!inputs[0]!.attended;
}

/** Runs a chat command as a turn of its own, with no model call. */
export function commandRunner(ctx: Context<typeof manifest>, secrets: SecretEntry): TaskRunner<CommandInput> {
  return async (turn, input) => {
    const command = findCommand(ctx, input.text);
    const { name } = command ?? parseCommand(input.text)!;
    if (turn.resumed) {
      const text = `claw stopped in the middle of /${name}. Send it again if you need to.`;
      return turn.finish({ status: 'interrupted', text });
    }

    if (!command) return turn.finish({ status: 'failed', text: describeUnknownCommand(ctx, name) });
    const problem = whyRefused(command.declaration, turn);
    if (problem) return turn.finish({ status: 'failed', text: problem });
    const reply = await command.run(turn, secrets);
    turn.finish({ status: 'answered', ...(typeof reply === 'string' ? { text: reply } : reply) });
  };
}
