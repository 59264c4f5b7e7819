import type { Context } from '@claw/core';
import type { Request } from './keeper.ts';
import type manifest from './manifest.ts';

export default function start(ctx: Context<typeof manifest>): void {
  ctx.add('cli', 'import openclaw', async (run) => (await import('./command.ts')).importOpenClaw(ctx, run));
  ctx.add('methods', 'import.keeper', async (request: Request) =>
    (await import('./keeper.ts')).serve(ctx, request),
  );
  ctx.add('checks', 'openclaw', async () => (await import('./rivalry.ts')).check(ctx));
}
