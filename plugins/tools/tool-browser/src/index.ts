import { findingsOf } from '@claw/core/lib/system';
import { knownAgent } from '@claw/core/lib';
import { deleteProfile } from './profile.ts';
import type { BrowserPool } from './browsers.ts';
import { type Ctx, getBrowserSettings, getLaunchSettings, getProfileFolders } from './settings.ts';

export default function start(ctx: Ctx): void {
  let loading: Promise<BrowserPool> | undefined;
  const browsers = (): Promise<BrowserPool> =>
    (loading ??= import('./browsers.ts').then((module) => new module.BrowserPool(ctx)));
  ctx.defer(async () => (await loading)?.closeAll());

  ctx.add('tools', 'browser', async (args, call) => (await browsers()).use(args, call));
  ctx.add('methods', 'browser.release', async ({ agent }: { agent: string }) =>
    (await loading)?.release(agent),
  );
  ctx.add('operations', 'browser logout', async ({ agent }, { confirm }) => {
    knownAgent(ctx.use('host'), agent);
    await confirm(`This signs ${agent}'s browser out of every site.`);
    await (await loading)?.release(agent);
    deleteProfile(getProfileFolders(ctx, agent).profile);
    return `Deleted ${agent}'s browser profile.`;
  });

  // A new agent must not inherit the sign-ins of a removed one with its name.
  ctx.add('agentRenames', 'browser', (rename) => {
    const profileOf = (agent: string): string => getProfileFolders(ctx, agent).profile.dir;
    rename.moveFile(profileOf(rename.from), profileOf(rename.to));
  });

  // A machine with no browser is well, as long as its owner has set nothing up for one.
  const isSetUp = (agent: string): boolean => Object.keys(getBrowserSettings(ctx, agent)).length > 0;
  ctx.add('checks', 'browser', () =>
    findingsOf(ctx.use('host').agents().filter(isSetUp), (agent) => getLaunchSettings(ctx, agent)),
  );
}
