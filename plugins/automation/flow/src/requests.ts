// The flows that the owner, a script or a job asks for.
import { resolve } from 'node:path';
import type { Caller, TurnInfo } from '@claw/core';
import { expandHome } from '@claw/core/lib';
import type { ActionResult } from '@claw/jobs';
import type { CallbackRequest } from '@claw/sandbox';
import type { FlowResult } from './contract.ts';
import type { Ctx, FlowRunner, FlowRequest } from './runner.ts';

export interface FlowParams {
  action?: 'run' | 'validate' | 'graph';
  /** An absolute path. */
  file: string;
  inputs?: Record<string, unknown>;
  agent?: string;
}

const FLOW_PARAMS = {
  type: 'object',
  required: ['file'],
  properties: {
    action: { enum: ['run', 'validate', 'graph'] },
    file: { type: 'string', pattern: '^/' },
    inputs: { type: 'object' },
  },
};

/** The owner's flow gets a turn of its own. */
export async function answerOwner(
  ctx: Ctx,
  flows: FlowRunner,
  params: FlowParams,
  caller: Caller,
): Promise<unknown> {
  const { action, file, inputs, agent = 'main' } = params;
  const chat = ctx.use('chat');
  const conversation = chat.conversation({ agent });
  const id = `flow:${crypto.randomUUID()}`;
  const replyTo = chat.ownerAddress(agent);
  const input = {
    kind: 'message',
    id,
    conversation: conversation.id,
    origin: 'owner',
    text: '',
    replyTo,
  } as const;
  const turn: TurnInfo = { id, conversation, origin: 'owner', inputs: [input], signal: caller.signal };
  return carryOut(flows, action, {
    turn,
    file,
    inputs,
    byOwner: true,
    progress: (line) => caller.emit(line),
  });
}

/** A script's flow is a part of the script's turn, and ends with it. */
export async function answerScript(ctx: Ctx, flows: FlowRunner, request: CallbackRequest): Promise<string> {
  const { body, turn, sandboxed, script } = request;
  if (!script) throw new Error('In a turn, the flow tool runs flows.');
  const params: FlowParams = JSON.parse(body);
  const problems = ctx.use('host').validate(FLOW_PARAMS, params);
  if (problems.length > 0) throw new Error(`claw does not take this request: ${problems.join('; ')}`);

  const { action, file, inputs, agent = turn.conversation.agent } = params;
  if (agent !== turn.conversation.agent)
    throw new Error("A script's flow runs as the script's agent. Leave out --agent.");
  const answer = await carryOut(flows, action, { turn, file, inputs, byOwner: !sandboxed });
  return typeof answer === 'string' ? answer : JSON.stringify(answer);
}

/** It is silent when all is well, as a script is. */
export async function runAsJob(
  flows: FlowRunner,
  { file, inputs }: { file: string; inputs?: object },
  turn: TurnInfo,
): Promise<ActionResult> {
  const { id, conversation, origin, signal } = turn;
  // A job that an agent made has limits, and its flow never has the owner's rights.
  const byOwner =
    origin === 'automatic' && turn.inputs.every(({ limits, untrusted }) => !limits && !untrusted);
  const result = await flows.run({
    turn: { id, conversation, origin, signal, inputs: turn.inputs },
    file: resolve(conversation.workspace, expandHome(file)),
    inputs: { ...inputs },
    byOwner,
  });
  return {
    text: result.error ?? result.alert ?? '',
    failed: result.status === 'error',
    // Another attempt would begin at the first step.
    partlyDone: result.outcome_unknown || (result.steps_run ?? 0) > 1,
    untrusted: true,
  };
}

async function carryOut(
  flows: FlowRunner,
  action: FlowParams['action'] = 'run',
  request: FlowRequest,
): Promise<FlowResult | string> {
  if (action === 'run') return flows.run(request);
  const { text, failed } = await flows.inspect(action, request);
  if (failed) throw new Error(text);
  return text;
}
