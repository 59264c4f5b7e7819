import type { SetupContext } from './settings.ts';

export default function start(ctx: SetupContext): void {
  ctx.add('cli', 'onboard', async (run) => (await import('./onboard.ts')).onboard(ctx, run));
  ctx.add('cli', 'channel add', async (run) => (await import('./channel.ts')).addChannel(ctx, run));
  ctx.add('cli', 'channel login', async (run) => (await import('./login.ts')).loginChannel(ctx, run));
  ctx.add('operations', 'channel remove', async ({ name }) =>
    (await import('./channel.ts')).removeChannel(ctx, name),
  );
}
