import type { Input, Note, Rights, TurnHook } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { isAvailable } from '@claw/core/lib/conversation';
import type { TurnScope } from './scope.ts';

export async function gatherNotes({ ctx, turn }: TurnScope, input: Input, rights: Rights): Promise<string[]> {
  const notes = await askHooks<Note | undefined>({ ctx, turn }, (hook) => hook.before?.(input, turn, rights));
  return notes.flatMap((note) =>
    note ? ctx.use('host').redact(typeof note === 'string' ? note : note.text) : [],
  );
}

/** A hook that fails is left out. So is one that waits for a path, since pi lacks its feature's tools. */
export async function askHooks<Answer>(
  { ctx, turn }: Pick<TurnScope, 'ctx' | 'turn'>,
  ask: (hook: TurnHook) => Answer | Promise<Answer>,
): Promise<Answer[]> {
  const answers: Answer[] = [];
  const hooks = ctx.list('turnHooks').filter((hook) => isAvailable(ctx.use('host'), hook, turn.conversation));
  for (const { name, declaration } of hooks) {
    if (declaration.ifExists) continue;
    try {
      answers.push(await ask(await ctx.load('turnHooks', name)));
    } catch (error) {
      ctx.log.warn(`The hook "${name}" is left out of pi's turn: ${messageOf(error)}`);
    }
  }
  return answers;
}
