import type { Inference, InferenceParams } from './contract.ts';
import type { Context } from '@claw/core';
import { infer, prepare } from './infer.ts';
import type manifest from './manifest.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const inference: Inference = {
    infer: (request) => infer(ctx, request),
    async check(request) {
      await prepare(ctx, request);
    },
  };
  ctx.provide('inference', inference);

  ctx.add('callbacks', 'model', async (request) =>
    (await import('./callback.ts')).answerCallback(ctx, request),
  );
  ctx.add('methods', 'infer', ({ agent = 'main', ...params }: InferenceParams, { signal }) =>
    inference.infer({ ...params, agent, signal }),
  );
}
