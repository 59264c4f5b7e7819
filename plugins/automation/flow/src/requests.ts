// What `claw flow` asks of the process that holds the home, for the owner or for a script.
import type { Caller, TurnInfo } from '@claw/core';
import { need } from '@claw/core/lib/system';
import type { CallbackRequest } from '@claw/sandbox';
import type { FlowResult } from './contract.ts';
import type { Ctx, Launcher, Request } from './launcher.ts';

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
  flows: Launcher,
  params: FlowParams,
  caller: Caller,
): Promise<unknown> {
  const { action, file, inputs, agent = 'main' } = params;
  const [errands, chat] = await Promise.all([need(ctx, 'errands'), need(ctx, 'chat')]);
  const conversation = chat.conversation({ agent });
  const id = `flow:${crypto.randomUUID()}`;
  const replyTo = errands.ownerAddress(agent);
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
export async function answerScript(ctx: Ctx, flows: Launcher, request: CallbackRequest): Promise<string> {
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

async function carryOut(
  flows: Launcher,
  action: FlowParams['action'] = 'run',
  request: Request,
): Promise<FlowResult | string> {
  if (action === 'run') return flows.run(request);
  const { text, failed } = await flows.inspect(action, request);
  if (failed) throw new Error(text);
  return text;
}
