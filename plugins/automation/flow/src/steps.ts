// The steps that do something: scripts go to the one runner, and prompts to `inference`.
import type { TurnInfo } from '@claw/core';
import type { Script } from '@claw/jobs';
import { isModelError, messageOf } from '@claw/core/lib';
import type { Step } from './format.ts';
import type { FlowEnvironment } from './load.ts';
import type { Outcome, Run } from './run.ts';

export function performer(environment: FlowEnvironment, turn: TurnInfo): Run['perform'] {
  return ({ scripts }, step, given) => {
    const script = scripts.get(step.id);
    return script
      ? runScript(environment, turn, script, given)
      : ask(environment, turn, step, given as string);
  };
}

async function runScript(
  { jobs }: FlowEnvironment,
  turn: TurnInfo,
  script: Script,
  input: unknown,
): Promise<Outcome> {
  const stdin = `${JSON.stringify(input)}\n`;
  const { status, alert, output } = await jobs.runScript(turn, { ...script, stdin });
  // Only a script that reports its own error is known to have come to its end.
  const cutOff = (status === 'error' && output?.status !== 'error') || output?.outcome_unknown === true;
  const value = status === 'error' ? { ...output, status } : output;
  return { status, value, alert: alert.replace(`\`${script.name}\` failed: `, ''), cutOff };
}

async function ask(
  { inference, agent }: FlowEnvironment,
  turn: TurnInfo,
  { schema, instructions, files: paths, model, timeoutSeconds }: Step,
  prompt: string,
): Promise<Outcome> {
  try {
    const { text, data } = await inference.infer({
      agent,
      prompt,
      schema,
      instructions,
      paths,
      timeoutSeconds,
      model: turn.conversation.profile?.model ?? model,
      turn,
      signal: turn.signal,
    });
    return { status: 'ok', value: schema ? data : { text } };
  } catch (error) {
    return {
      status: 'error',
      alert: messageOf(error),
      final: isModelError(error) && error.kind === 'capped',
    };
  }
}
