import type { Inference } from './contract.ts';
import type { Context } from '@claw/core';
import { need } from '@claw/core/lib/system';
import type { Params } from './command.ts';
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

  ctx.add('methods', 'infer', async ({ run, agent, ...request }: Params, { signal }) => {
    const turn = run ? (await need(ctx, 'errands')).turnOf(run) : undefined;
    return inference.infer({ ...request, agent: agent ?? turn?.conversation.agent ?? 'main', turn, signal });
  });
  ctx.add('cli', 'infer', async (run) => (await import('./command.ts')).command(ctx, run));
}
