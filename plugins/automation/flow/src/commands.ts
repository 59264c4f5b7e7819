// The commands run in the user's process, and the `flow` method does their work in the one that holds the home.
import { resolve } from 'node:path';
import type { FlowResult } from './contract.ts';
import type { CliRun } from '@claw/core';
import { isRecord, messageOf, pipedInput } from '@claw/core/lib';
import { callBack, isInsideRun } from '@claw/core/lib/script';
import type { FlowParams } from './requests.ts';
import { quoted } from './words.ts';

type Run = CliRun<{ agent?: string; input?: string[] }>;

export async function inspectCommand(action: 'validate' | 'graph', run: Run): Promise<void> {
  const params = paramsOf(action, run);
  run.print(
    isInsideRun() ? await callBack('/v1/flow', JSON.stringify(params)) : await run.call('flow', params),
  );
}

/** Whatever happens, it prints one line in the shape of the script contract. */
export async function runCommand(run: Run): Promise<number> {
  const result = await start(run).catch((error: unknown) => ({ status: 'error', error: messageOf(error) }));
  // A flow that never began has shown no progress, and a list of problems is hard to read as JSON.
  if ('error' in result && !('step' in result)) run.warn(result.error!);
  run.print(JSON.stringify(result));
  // The contract has a script exit with 0 even when it fails.
  return result.status === 'error' && !isInsideRun() ? 1 : 0;
}

async function start(run: Run): Promise<FlowResult> {
  const params = { ...paramsOf('run', run), inputs: await inputsOf(run) };
  if (isInsideRun()) return JSON.parse(await callBack('/v1/flow', JSON.stringify(params)));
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

function paramsOf(
  action: FlowParams['action'],
  { args: [file = ''], options: { agent }, cwd }: Run,
): FlowParams {
  return { action, file: resolve(cwd, file), agent };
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
