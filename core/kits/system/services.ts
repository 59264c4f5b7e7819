import type { Embeddings, Log, Services } from '../../contracts/index.ts';
import { messageOf } from '../../lib/errors.ts';
import { fetchBytes } from '../network/http.ts';

const MAX_ANSWER_MS = 86_400_000;

/** An optional service that the work in hand cannot do without. Throws, naming its `plugin`, if it is off. */
export async function need<Name extends keyof Services>(
  ctx: { find(name: NoInfer<Name>): Promise<unknown> },
  name: Name,
  plugin: string = name,
): Promise<Services[Name]> {
  const service = await ctx.find(name);
  if (service) return service as Services[Name];
  throw new Error(`The ${plugin} plugin is off. Turn it on with \`claw plugin enable ${plugin}\`.`);
}

/** Whether this process is a sandboxed command, which reaches claw only through `askFromSandbox`. */
export function isSandboxed(): boolean {
  return !!process.env.CLAW_RUN_TOKEN;
}

/** Posts to one of the URLs that a sandboxed command is given, and returns the answer or throws the refusal. */
export async function askFromSandbox(url: string, body: string): Promise<string> {
  const headers = { authorization: `Bearer ${process.env.CLAW_RUN_TOKEN}` };
  const { status, bytes } = await fetchBytes(new URL(url), {
    method: 'POST',
    headers,
    body,
    timeoutMs: MAX_ANSWER_MS,
  });
  if (status !== 200) throw new Error(JSON.parse(bytes.toString()).error.message);
  return bytes.toString();
}

/** The `embeddings` service, if there is one. A broken one is logged, since keywords can do without it. */
export async function embeddingsOf(ctx: {
  log: Log;
  find(name: 'embeddings'): Promise<Embeddings | undefined>;
}): Promise<Embeddings | undefined> {
  try {
    return await ctx.find('embeddings');
  } catch (error) {
    ctx.log.warn(`Searching by keywords alone: ${messageOf(error)}`);
    return undefined;
  }
}
