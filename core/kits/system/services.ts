import type { Embeddings, Log, Services } from '../../contracts/index.ts';
import { messageOf } from '../../lib/errors.ts';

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
