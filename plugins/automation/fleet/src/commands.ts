import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { CliRun } from '@claw/core';
import { listing } from '@claw/core/lib';
import { deployedAgent, deployedShelves, NONE_DEPLOYED, shelfNamed } from './agents.ts';
import { connectBot } from './bot.ts';
import { recover } from './install.ts';
import { unlock } from './locks.ts';
import { linkScripts, remindOfCrontab } from './settle.ts';
import { alone, type Ctx } from './shelf.ts';

type Run = CliRun<{ json?: boolean }>;

export function list(ctx: Ctx, { options: { json }, print }: Run): void {
  const agents = deployedShelves(ctx).map((shelf) => {
    const { stamp, commit } = shelf.record()!;
    return { ...deployedAgent(shelf)!, commit, deployedAt: stamp.replace(/(T\d+)-(\d+)-/, '$1:$2:') };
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
  return alone(ctx, async () => {
    const shelf = shelfNamed(ctx, run.args[0]!);
    const { immutable, bot, jobs } = shelf.record()!.deployment;
    await run.confirm(`This removes the deployed scripts, jobs, bot and locks of ${shelf.id}.`);

    const journal = shelf.journal();
    if (journal?.stamp === shelf.record()!.stamp) connectBot(ctx, shelf.id, undefined, journal.former?.bot);
    else await recover(ctx, run, shelf);

    // The record goes last, so that a removal that is cut off can be run again.
    await run.call('fleet.jobs', { agent: shelf.id, jobs: [] });
    connectBot(ctx, shelf.id, undefined, bot);
    for (const path of immutable) unlock(join(shelf.workspace(), path));
    linkScripts(shelf.workspace(), undefined);
    shelf.saveJournal(undefined);
    shelf.saveRecord(undefined);
    rmSync(shelf.releases, { recursive: true, force: true });

    const entry = ctx.use('host').agentDir(shelf.id);
    run.print(
      `${shelf.id} is no longer deployed. It stays an ordinary agent, with its memory, until you delete ${entry}.`,
    );
    remindOfCrontab(run, jobs, []);
  });
}
