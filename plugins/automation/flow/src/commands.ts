// The commands run in the user's process, and the `flow` method does their work in the one that holds the home.
import { resolve } from 'node:path';
import type { FlowResult } from './contract.ts';
import type { Caller, CliRun, TurnInfo } from '@claw/core';
import { isRecord, messageOf, pipedInput } from '@claw/core/lib';
import { askFromSandbox, isSandboxed, need } from '@claw/core/lib/system';
import type { Ctx, Launcher } from './launcher.ts';
import { quoted } from './words.ts';

type Run = CliRun<{ agent?: string; input?: string[] }>;

export interface Params {
  action: 'run' | 'validate' | 'graph';
  file: string;
  inputs?: Record<string, unknown>;
  agent?: string;
  /** The `$CLAW_RUN` of the script that asks. */
  run?: string;
}

export async function inspectCommand(action: 'validate' | 'graph', run: Run): Promise<void> {
  if (isSandboxed()) throw new Error(`In the sandbox, the flow tool does this: its action is "${action}".`);
  run.print(await run.call('flow', paramsOf(action, run)));
}

/** Whatever happens, it prints one line in the shape of the script contract. */
export async function runCommand(run: Run): Promise<number> {
  const result = await start(run).catch((error: unknown) => ({ status: 'error', error: messageOf(error) }));
  // A flow that never began has shown no progress, and a list of problems is hard to read as JSON.
  if ('error' in result && !('step' in result)) run.warn(result.error!);
  run.print(JSON.stringify(result));
  // The contract has a script exit with 0 even when it fails.
  return result.status === 'error' && !process.env.CLAW_RUN ? 1 : 0;
}

async function start(run: Run): Promise<FlowResult> {
  const params = { ...paramsOf('run', run), inputs: await inputsOf(run) };
  if (isSandboxed()) {
    if (params.agent) throw new Error("In the sandbox the agent is the turn's. Leave out --agent.");
    const body = JSON.stringify({ file: params.file, inputs: params.inputs });
    return JSON.parse(await askFromSandbox(`${process.env.CLAW_MODEL_URL}/flow`, body));
  }
  let begun = false;
  function onEvent(line: string): void {
    begun = true;
    run.warn(line);
  }
  return run.call<FlowResult>('flow', params, { onEvent }).catch((error: unknown) => ({
    status: 'error',
    error: messageOf(error),
    outcome_unknown: begun || undefined,
  }));
}

function paramsOf(action: Params['action'], { args: [file = ''], options: { agent }, cwd }: Run): Params {
  return { action, file: resolve(cwd, file), agent, run: process.env.CLAW_RUN || undefined };
}

async function inputsOf({ options: { input = [] } }: Run): Promise<Record<string, unknown>> {
  const pairs = input.map((pair) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!name) throw new Error(`--input takes NAME=VALUE, and got ${quoted(pair)}.`);
    return [name, value];
  });
  return { ...objectIn((await pipedInput(true)).trim() || '{}'), ...Object.fromEntries(pairs) };
}

function objectIn(text: string): Record<string, unknown> {
  try {
    const piped: unknown = JSON.parse(text);
    if (isRecord(piped)) return piped;
    throw new Error('it is another kind of value');
  } catch (error) {
    throw new Error(`What is piped in must be a JSON object of inputs: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

export async function serve(ctx: Ctx, flows: Launcher, params: Params, caller: Caller): Promise<unknown> {
  const { action, file, inputs } = params;
  const request = { turn: await turnFor(ctx, params, caller.signal), file, inputs, byOwner: true };
  if (action === 'run') return flows.run({ ...request, progress: (line) => caller.emit(line) });
  const { text, failed } = await flows.inspect(action, request);
  if (failed) throw new Error(text);
  return text;
}

/** A script's flow is a part of its turn, and ends with it. Any other gets a turn of its own. */
async function turnFor(ctx: Ctx, { run, agent }: Params, signal: AbortSignal): Promise<TurnInfo> {
  const [errands, chat] = await Promise.all([need(ctx, 'errands'), need(ctx, 'chat')]);
  if (run) {
    const turn = errands.turnOf(run);
    if (agent && agent !== turn.conversation.agent)
      throw new Error("A script's flow runs as the script's agent. Leave out --agent.");
    return { ...turn, signal: AbortSignal.any([turn.signal, signal]) };
  }
  const conversation = chat.conversation({ agent: agent ?? 'main' });
  const id = `flow:${crypto.randomUUID()}`;
  const replyTo = errands.ownerAddress(conversation.agent);
  const input = { id, conversation: conversation.id, origin: 'owner', text: '', replyTo } as const;
  return { id, conversation, origin: 'owner', inputs: [input], signal };
}
