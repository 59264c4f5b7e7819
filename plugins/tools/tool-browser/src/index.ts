import { findingsOf } from '@claw/core/lib/system';
import type { BrowserPool } from './browsers.ts';
import { type Ctx, getLaunchSettings, getBrowserSettings } from './settings.ts';

export default function start(ctx: Ctx): void {
  let loading: Promise<BrowserPool> | undefined;
  const browsers = (): Promise<BrowserPool> =>
    (loading ??= import('./browsers.ts').then((module) => new module.BrowserPool(ctx)));
  ctx.defer(async () => (await loading)?.closeAll());

  ctx.add('tools', 'browser', async (args, call) => (await browsers()).use(args, call));
  ctx.add('methods', 'browser.release', async ({ agent }: { agent: string }) =>
    (await loading)?.release(agent),
  );
  ctx.add('cli', 'browser login', async (run) => (await import('./commands.ts')).login(ctx, run));
  ctx.add('cli', 'browser logout', async (run) => (await import('./commands.ts')).logout(ctx, run));

  // A machine with no browser is well, as long as its owner has set nothing up for one.
  const isSetUp = (agent: string): boolean => Object.keys(getBrowserSettings(ctx, agent)).length > 0;
  ctx.add('checks', 'browser', () =>
    findingsOf(ctx.use('host').agents().filter(isSetUp), (agent) => getLaunchSettings(ctx, agent)),
  );
}
