import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { readText } from '@claw/core/lib';
import { envLines, envValues } from '@claw/core/lib/env';
import { type CronJob, type Ctx, listCronJobs } from './jobs.ts';

/** What the holder of the home tells the user's process, which has their crontab and environment. */
export interface SyncFacts {
  jobs: CronJob[];
  /** The folders of the user's PATH in which no agent can plant a program. */
  path: string[];
  /** The secrets that the jobs may need and secrets.env lacks. */
  unsaved: string[];
  /** Whether the owner has a chat to hear from the jobs in. */
  paired: boolean;
}

export async function gatherFacts(ctx: Ctx, path: string[]): Promise<SyncFacts> {
  const jobs = await listCronJobs(ctx);
  const writable = await ctx.use('policy').writableFolders();
  const isSafe = (folder: string): boolean =>
    isAbsolute(folder) && existsSync(folder) && !writable.namedBy({ argv: [], cwd: folder });
  const saved = envValues(envLines(readText(join(ctx.use('host').home, 'secrets.env')) ?? ''));
  return {
    jobs,
    path: [...new Set(path)].filter(isSafe),
    unsaved: [...new Set(await listNeededSecrets(ctx, jobs))].filter((name) => !saved.get(name)),
    paired: ctx.use('chat').ownerChats().length > 0,
  };
}

async function listNeededSecrets(ctx: Ctx, jobs: CronJob[]): Promise<string[]> {
  const host = ctx.use('host');
  const models = await ctx.find('models');
  const providers = jobs.flatMap(({ agent }) => models?.chain(agent) ?? []).map((id) => id.split('/')[0]!);
  const named = (point: 'channels' | 'providers', name: string): string[] => {
    try {
      const settings = Object.entries(host.instance(point, name).settings);
      return settings.flatMap(([key, value]) => (key.endsWith('Env') ? String(value) : []));
    } catch {
      // `claw doctor` reports wrong settings, and they are no reason to leave the crontab stale.
      return [];
    }
  };
  return [
    ...jobs.flatMap(({ secrets = [] }) => secrets),
    ...host.instances('channels').flatMap((name) => named('channels', name)),
    ...providers.flatMap((name) => named('providers', name)),
  ];
}
