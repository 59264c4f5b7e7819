import { resolve } from 'node:path';
import type { OperationCaller, OperationHandlers, TerminalContext, TerminalManifest } from '@claw/core';
import { isRecord, messageOf, pipedInput } from '@claw/core/lib';
import { callBack, isInsideRun } from '@claw/core/lib/script';
import type { FlowResult } from './contract.ts';
import type manifest from './manifest.ts';
import { quoted } from './problems.ts';
import type { FlowParams } from './requests.ts';

export default function operations(
  ctx: TerminalContext<typeof manifest>,
): OperationHandlers<TerminalManifest<typeof manifest>> {
  const { call } = ctx.use('homeClient');

  function inspect(params: FlowParams): Promise<string> {
    return isInsideRun() ? callBack('/v1/flow', JSON.stringify(params)) : call('flow', params);
  }

  /** Any failure is a result, so that the command keeps the script contract. */
  async function run(
    given: FlowParams,
    inputs: string[],
    warn: OperationCaller['warn'],
  ): Promise<FlowResult> {
    let hasBegun = false;
    function onEvent(line: string): void {
      hasBegun = true;
      warn(line);
    }
    try {
      const params = { ...given, inputs: await readInputs(inputs) };
      if (isInsideRun()) return JSON.parse(await callBack('/v1/flow', JSON.stringify(params)));
      return await call('flow', params, { onEvent });
    } catch (error) {
      return { status: 'error', error: messageOf(error), outcome_unknown: hasBegun || undefined };
    }
  }

  return {
    'flow validate': ({ file, agent }, { cwd }) =>
      inspect({ action: 'validate', file: resolve(cwd, file), agent }),
    'flow graph': ({ file, agent }, { cwd }) => inspect({ action: 'graph', file: resolve(cwd, file), agent }),
    'flow run': {
      async run({ file, agent, input = [] }, { cwd, warn }) {
        const result = await run({ file: resolve(cwd, file), agent }, input, warn);
        // A flow that never began has shown no progress, and a list of problems is hard to read as JSON.
        if (result.error && !result.step) warn(result.error);
        return result;
      },
      show: (result) => JSON.stringify(result),
      // The contract has a script exit with 0 even when it fails.
      exitCode: ({ status }) => (status === 'error' && !isInsideRun() ? 1 : 0),
    },
  };
}

async function readInputs(input: string[]): Promise<Record<string, unknown>> {
  const pairs = input.map((pair) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!name) throw new Error(`--input takes NAME=VALUE, and got ${quoted(pair)}.`);
    return [name, value];
  });
  return { ...parseObject((await pipedInput(true)).trim() || '{}'), ...Object.fromEntries(pairs) };
}

function parseObject(text: string): Record<string, unknown> {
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
