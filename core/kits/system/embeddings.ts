import type { Embeddings, Log } from '../../contracts/index.ts';
import { messageOf } from '../../lib/errors.ts';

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
