import type { Context } from '@claw/core';
import { checkExposure } from './exposure.ts';
import type manifest from './manifest.ts';

const TOKEN_NAME = 'CLAW_GATEWAY_TOKEN';

export default function start(ctx: Context<typeof manifest>): void {
  let url: string | undefined;

  function token(rotate = false): string {
    if (rotate && process.env[TOKEN_NAME])
      throw new Error(`${TOKEN_NAME} is set in the environment. Change it there.`);
    if (rotate || !ctx.secrets.get(TOKEN_NAME)) {
      const random = Buffer.from(crypto.getRandomValues(new Uint8Array(32)));
      ctx.secrets.set(TOKEN_NAME, `claw_${random.toString('base64url')}`);
    }
    return ctx.secrets.get(TOKEN_NAME)!;
  }

  ctx.provide('http', { url: () => url, publicUrl: () => ctx.config.gateway.publicUrl });
  ctx.add('operations', 'gateway token', ({ rotate }) => token(rotate));
  ctx.add('routes', 'GET /readyz', () => {
    const ready = ctx.use('host').ready();
    return Response.json({ ready }, { status: ready ? 200 : 503 });
  });
  ctx.add('checks', 'exposure', async () => checkExposure(ctx, ctx.secrets.get(TOKEN_NAME)));
  ctx.add('daemons', 'http', async () => {
    const { listen } = await import('./server.ts');
    url = await listen(ctx, token);
  });
}
