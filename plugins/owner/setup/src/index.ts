import type { Context } from '@claw/core';
import type manifest from './manifest.ts';

export default function start(ctx: Context<typeof manifest>): void {
  ctx.add('cli', 'onboard', async (run) => (await import('./onboard.ts')).onboard(ctx, run));
  ctx.add('cli', 'channel add', async (run) => (await import('./channel.ts')).addChannel(ctx, run));
  ctx.add('cli', 'channel login', async (run) => (await import('./login.ts')).loginChannel(ctx, run));
  ctx.add('cli', 'channel remove', async (run) => (await import('./channel.ts')).removeChannel(ctx, run));
}
