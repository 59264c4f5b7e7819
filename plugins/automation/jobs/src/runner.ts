import type { TaskInput, Turn } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import type { ActionResult } from './contract.ts';
import type { RunData } from './input.ts';
import type { JobsParts } from './parts.ts';

/** Runs the input of a job's run. Whatever its action has to say goes to the job's destination. */
export async function runAction({ ctx, log }: JobsParts, turn: Turn, input: TaskInput): Promise<void> {
  const { run, dueAt, firing } = input.data as RunData;
  const { action: name, ...settings } = run;
  const chat = ctx.use('chat');
  chat.checkDestination(turn);
  const isRepeatable = ctx.list('actions').find((each) => each.name === name)?.declaration.repeatable;
  if (turn.resumed && !isRepeatable) return finishAsCutOff(turn);

  const action = await ctx.load('actions', name);
  const result: ActionResult | undefined = await action(settings, {
    turn,
    dueAt,
    event: firing?.event,
    note: firing?.note,
  });
  if (!result) return;

  const { text, id = `${turn.id}#sent`, failed, partlyDone, untrusted } = result;
  ctx.use('store').transaction(() => {
    if (failed || partlyDone) {
      log.update(turn.id, { partlyDone });
      return turn.finish({ status: 'failed', text });
    }
    if (text && input.replyTo) chat.announce({ id, turn, to: input.replyTo, text, untrusted });
    turn.finish({ status: 'answered', text, posted: true });
  });
}

export function finishAsCutOff(turn: Turn): undefined {
  const what = oneLine(turn.inputs[0]!.text, 120);
  const text = `claw stopped while "${what}" was running. It may be partly done, and was not run again.`;
  turn.finish({ status: 'interrupted', text });
}
