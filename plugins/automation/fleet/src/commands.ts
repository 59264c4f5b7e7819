import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { CliRun } from '@claw/core';
import { listing } from '@claw/core/lib';
import { toDeployedAgent, listDeployed, NONE_DEPLOYED, getDeployed } from './agents.ts';
import { connectBot } from './bot.ts';
import { recover } from './install.ts';
import { unlock } from './locks.ts';
import { linkScripts, remindOfCrontab } from './apply-record.ts';
import { withDeployLock, type Ctx } from './installation.ts';

type Run = CliRun<{ json?: boolean }>;

export function list(ctx: Ctx, { options: { json }, print }: Run): void {
  const agents = listDeployed(ctx).map((installation) => {
    const { stamp, commit } = installation.record()!;
    return {
      ...toDeployedAgent(installation)!,
      commit,
      deployedAt: stamp.replace(/(T\d+)-(\d+)-/, '$1:$2:'),
    };
  });
  const row = ({
    id,
    displayName,
    deployedAt,
    commit,
    jobs,
    channel,
    source,
  }: (typeof agents)[number]): string[] => [
    id,
    displayName,
    `${deployedAt.slice(0, 16).replace('T', ' ')} UTC`,
    String(jobs.length),
    channel ?? '-',
    commit ? `${source} (${commit})` : source,
  ];
  print(
    listing(agents, {
      json,
      row,
      header: ['AGENT', 'NAME', 'DEPLOYED', 'JOBS', 'BOT', 'SOURCE'],
      empty: NONE_DEPLOYED,
    }),
  );
}

export function remove(ctx: Ctx, run: Run): Promise<void> {
  return withDeployLock(ctx, async () => {
    const installation = getDeployed(ctx, run.args[0]!);
    const { immutable, bot, jobs } = installation.record()!.deployment;
    await run.confirm(`This removes the deployed scripts, jobs, bot and locks of ${installation.id}.`);

    const journal = installation.journal();
    if (journal?.stamp === installation.record()!.stamp)
      connectBot(ctx, installation.id, undefined, journal.former?.bot);
    else await recover(ctx, run, installation);

    // The record goes last, so that a removal that is cut off can be run again.
    await run.call('fleet.jobs', { agent: installation.id, jobs: [] });
    connectBot(ctx, installation.id, undefined, bot);
    for (const path of immutable) unlock(join(installation.workspace(), path));
    linkScripts(installation.workspace(), undefined);
    installation.saveJournal(undefined);
    installation.saveRecord(undefined);
    rmSync(installation.releases, { recursive: true, force: true });

    const entry = ctx.use('host').agentDir(installation.id);
    run.print(
      `${installation.id} is no longer deployed. It stays an ordinary agent, with its memory, until you delete ${entry}.`,
    );
    remindOfCrontab(run, jobs, []);
  });
}
