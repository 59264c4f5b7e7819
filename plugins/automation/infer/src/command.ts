import { resolve } from 'node:path';
import type { InferenceParams, Inferred } from './contract.ts';
import type { CliRun, Context, Schema, Shape } from '@claw/core';
import { messageOf, pipedInput, readUtf8 } from '@claw/core/lib';
import { callBack, isInsideRun } from '@claw/core/lib/script';
import { parseJson } from '@claw/core/lib/json';
import type manifest from './manifest.ts';

type Run = CliRun<Shape<typeof manifest.contributes.cli.infer, 'options'>>;

const MAX_SECONDS = 3600;

/** `claw infer`. Whatever happens, it prints one line in the shape of the script contract. */
export async function command(ctx: Context<typeof manifest>, run: Run): Promise<number> {
  try {
    run.print(JSON.stringify({ status: 'ok', ...(await ask(run, await paramsOf(run))) }));
    return 0;
  } catch (error) {
    run.print(JSON.stringify({ status: 'error', error: ctx.use('host').redact(messageOf(error)) }));
    return 1;
  }
}

async function ask(run: Run, params: InferenceParams): Promise<Inferred> {
  return isInsideRun()
    ? JSON.parse(await callBack('/v1/infer', JSON.stringify(params)))
    : run.call('infer', params);
}

async function paramsOf({ args, options, cwd }: Run): Promise<InferenceParams> {
  const { file: paths, schema, instructions, agent, model, timeout } = options;
  const parts = [args.join(' '), await pipedInput(args.length > 0)];
  return {
    prompt: parts.filter((part) => part.trim()).join('\n\n'),
    schema: schema === undefined ? undefined : schemaFrom(schema, cwd),
    timeoutSeconds: timeout === undefined ? undefined : await secondsIn(timeout),
    paths,
    instructions,
    agent,
    model,
  };
}

function schemaFrom(given: string, cwd: string): Schema {
  const text = given.trimStart().startsWith('{') ? given : readUtf8(resolve(cwd, given));
  if (text === undefined)
    throw new Error(`--schema takes a JSON object or a file, and there is no ${given}.`);
  try {
    return parseJson(text);
  } catch (error) {
    throw new Error(`The schema ${messageOf(error).replace(/^it /, '')}`, { cause: error });
  }
}

async function secondsIn(timeout: string): Promise<number> {
  const seconds = (await import('@claw/core/lib/schedule')).parseDuration(timeout) / 1000;
  if (seconds > MAX_SECONDS) throw new Error('--timeout is at most 1h.');
  return seconds;
}
