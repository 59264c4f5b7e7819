import type { Context } from '@claw/core';
import type { HomeRequest } from './home-side.ts';
import type manifest from './manifest.ts';

export default function start(ctx: Context<typeof manifest>): void {
  ctx.add('methods', 'import.home', async (request: HomeRequest) =>
    (await import('./home-side.ts')).serve(ctx, request),
  );
  ctx.add('checks', 'openclaw', async () => (await import('./running-openclaw.ts')).check(ctx));
}
