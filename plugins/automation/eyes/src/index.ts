import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { tryLock } from '@claw/core/lib/system';
import { addOperations } from '@claw/core/lib/operations';
import type { CheckRequest, CheckResult, Needs } from '@claw/jobs';
import { DATABASE_FILE, GATEWAY_LOCK, LOCK_WAIT_MS } from './daemon-control.ts';
import type manifest from './manifest.ts';
import { JOB_SOURCE, parseWatchName } from './routes.ts';
import type { Target } from './types.ts';
import { WatchDatabase } from './watch-database.ts';
import type { Watches } from './watches.ts';

export default function start(ctx: Context<typeof manifest>): void {
  let opening: Promise<Watches> | undefined;
  const openWatches = (): Promise<Watches> =>
    (opening ??= import('./watches.ts').then(({ Watches }) => new Watches(ctx)));
  const hasHadWatches = (): boolean => existsSync(join(ctx.dataDir(), DATABASE_FILE));

  async function check(target: Target, request: CheckRequest): Promise<CheckResult> {
    const { id, source } = request.job;
    if (source !== JOB_SOURCE) return (await import('./triggers.ts')).checkTarget(ctx, target, request);
    // A watch with a definition shares its baseline and its events with the daemon, and fires its jobs itself.
    await (await openWatches()).check(id);
    return {};
  }

  async function prepareUrl({ url }: { url: string }): Promise<Needs> {
    const { parseWebUrl } = await import('./definition.ts');
    return { hosts: [parseWebUrl(url).host] };
  }

  ctx.add('triggers', 'page', {
    prepare: prepareUrl,
    check: (settings, request) => check({ ...settings, trigger: 'page' }, request),
  });
  ctx.add('triggers', 'feed', {
    prepare: prepareUrl,
    check: (settings, request) => check({ ...settings, trigger: 'feed' }, request),
  });
  ctx.add('triggers', 'file', {
    async prepare(settings, { cwd }) {
      const { resolveFolder } = await import('./definition.ts');
      const root = resolveFolder(cwd, settings.root, ctx.use('host'));
      return { settings: { ...settings, root }, folders: [{ path: root, write: false }] };
    },
    check: (settings, request) => check({ ...settings, trigger: 'file' }, request),
  });

  ctx.add('jobSources', JOB_SOURCE, {
    list: async () => (hasHadWatches() ? (await openWatches()).listJobs() : []),
    async setPaused(id, paused) {
      const watches = await openWatches();
      const watch = watches.find(parseWatchName(id));
      if (paused) watches.pause(watch);
      else await watches.resume(watch);
    },
    async remove(id) {
      const watches = await openWatches();
      watches.remove(watches.find(parseWatchName(id)));
    },
  });

  ctx.add('daemons', 'eyes', async () => {
    // While the gateway has this lock, it does the looking, and the daemon stands by.
    const unlock = tryLock(join(ctx.dataDir(), GATEWAY_LOCK), LOCK_WAIT_MS);
    ctx.defer(() => unlock?.());
    if (!hasHadWatches()) return;
    const watches = await openWatches();
    // The watch's next check meets the same problem, and reports it.
    ctx.spawn('catch up', () => watches.catchUp().catch((error) => ctx.log.warn(messageOf(error))));
  });
  ctx.add('listeners', 'eyes-grants', async () => {
    if (hasHadWatches()) await (await openWatches()).reviewAll();
  });
  ctx.add('agentRenames', 'eyes', (rename) => {
    if (!hasHadWatches()) return;
    ctx.use('store').afterCommit(() => {
      const host = ctx.use('host');
      const database = new WatchDatabase(join(ctx.dataDir(), DATABASE_FILE));
      database.relocate(host.agentDir(rename.from), host.agentDir(rename.to));
      database.renameAgent(rename);
      database.close();
    });
  });
  ctx.add('tools', 'eyes', async (args, call) =>
    (await import('./tool.ts')).runEyesTool(ctx, await openWatches(), args, call),
  );
  addOperations(ctx, () => import('./operations.ts'), ctx, openWatches);
}
