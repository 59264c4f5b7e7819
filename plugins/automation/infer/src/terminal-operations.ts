import { resolve } from 'node:path';
import type { OperationHandlers, Schema, Shape, TerminalContext, TerminalManifest } from '@claw/core';
import { messageOf, pipedInput, readUtf8 } from '@claw/core/lib';
import { parseJson } from '@claw/core/lib/json';
import { callBack, isInsideRun } from '@claw/core/lib/script';
import type { InferenceParams, Inferred } from './contract.ts';
import type manifest from './manifest.ts';

type Input = Shape<typeof manifest.terminal.contributes.operations.infer, 'input'>;

/** What `claw infer` prints, whatever happens. It keeps the script contract. */
export type InferResult = ({ status: 'ok' } & Inferred) | { status: 'error'; error: string };

/** @limit How long `claw infer` may be told to wait for the model. */
const MAX_TIMEOUT_MS = 3_600_000;

export default function operations(
  ctx: TerminalContext<typeof manifest>,
): OperationHandlers<TerminalManifest<typeof manifest>> {
  async function ask(params: InferenceParams): Promise<Inferred> {
    if (isInsideRun()) return JSON.parse(await callBack('/v1/infer', JSON.stringify(params)));
    return ctx.use('homeClient').call('infer', params);
  }

  return {
    infer: {
      async run(input, { cwd }) {
        try {
          return { status: 'ok', ...(await ask(await readParams(input, cwd))) };
        } catch (error) {
          return { status: 'error', error: ctx.use('host').redact(messageOf(error)) };
        }
      },
      show: (result) => JSON.stringify(result),
      exitCode: ({ status }) => (status === 'ok' ? 0 : 1),
    },
  };
}

async function readParams(input: Input, cwd: string): Promise<InferenceParams> {
  const { text = '', file: paths, schema, instructions, agent, model, timeout } = input;
  const parts = [text, await pipedInput(text !== '')];
  return {
    prompt: parts.filter((part) => part.trim()).join('\n\n'),
    schema: schema === undefined ? undefined : readSchema(schema, cwd),
    timeoutSeconds: timeout === undefined ? undefined : await parseTimeout(timeout),
    paths,
    instructions,
    agent,
    model,
  };
}

function readSchema(given: string, cwd: string): Schema {
  const text = given.trimStart().startsWith('{') ? given : readUtf8(resolve(cwd, given));
  if (text === undefined)
    throw new Error(`--schema takes a JSON object or a file, and there is no ${given}.`);
  try {
    return parseJson(text);
  } catch (error) {
    throw new Error(`The schema ${messageOf(error).replace(/^it /, '')}`, { cause: error });
  }
}

async function parseTimeout(timeout: string): Promise<number> {
  const ms = (await import('@claw/core/lib/schedule')).parseDuration(timeout);
  if (ms > MAX_TIMEOUT_MS) throw new Error('--timeout is at most 1h.');
  return ms / 1000;
}
