import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { OperationCaller, OperationHandlers } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { table } from '@claw/core/lib/operations';
import { getDeployed, type ListedAgent, listAgent, listDeployed } from './agents.ts';
import { linkScripts } from './apply-record.ts';
import { connectBot } from './bot.ts';
import type { HomeCtx } from './context.ts';
import { checkHealth } from './health.ts';
import { undoDeploy } from './install.ts';
import { withDeployLock } from './installation.ts';
import { syncFleetJobs } from './jobs.ts';
import { unlock } from './locks.ts';
import type manifest from './manifest.ts';
import { warnOfOrphans } from './orphans.ts';

const empty = 'No agent is deployed. `claw agent new NAME --source DIR` makes one to deploy.';

export default function operations(ctx: HomeCtx): OperationHandlers<typeof manifest> {
  return {
    'fleet list': {
      run(_input, { warn }) {
        warnOfOrphans(ctx, warn);
        return listDeployed(ctx).map(listAgent);
      },
      show: (agents) =>
        table(agents, { header: ['AGENT', 'NAME', 'DEPLOYED', 'JOBS', 'BOT', 'SOURCE'], row: toRow, empty }),
    },

    'fleet health': {
      run({ agents, onceADay, json }, { signal, warn, via }) {
        const showsProgress = via === 'terminal' && !json;
        const onProbe = showsProgress ? (agent: string): void => warn(`Probing ${agent}…`) : undefined;
        return checkHealth(ctx, { agents, onceADay, signal, onProbe });
      },
      show(report, { json }) {
        if (json) return JSON.stringify(report);
        return table(report.agents, {
          row: ({ agent, status, alert }) => [agent, status, oneLine(alert, 300)],
          empty,
        });
      },
      exitCode: ({ alert }, { json }) => (alert && !json ? 1 : 0),
    },

    'fleet remove': ({ agent }, caller) => withDeployLock(ctx, () => undeploy(ctx, agent, caller)),
  };
}

function toRow({ id, displayName, deployedAt, commit, jobs, channel, source }: ListedAgent): string[] {
  const time = `${deployedAt.slice(0, 16).replace('T', ' ')} UTC`;
  return [
    id,
    displayName,
    time,
    String(jobs.length),
    channel ?? '-',
    commit ? `${source} (${commit})` : source,
  ];
}

async function undeploy(ctx: HomeCtx, id: string, { confirm }: OperationCaller): Promise<string> {
  const installation = getDeployed(ctx, id);
  const { stamp, deployment } = installation.record()!;
  await confirm(`This removes the deployed scripts, jobs, bot and locks of ${id}.`);

  const journal = installation.journal();
  if (journal?.stamp === stamp) connectBot(ctx, id, undefined, journal.former?.bot);
  else if (journal) undoDeploy(ctx, installation, journal);

  // The record goes after these, so that a removal that is cut off can be run again.
  connectBot(ctx, id, undefined, deployment.bot);
  for (const path of deployment.immutable) unlock(join(installation.workspace(), path));
  linkScripts(installation.workspace(), undefined);
  installation.saveJournal(undefined);
  installation.saveRecord(undefined);
  syncFleetJobs(ctx);
  rmSync(installation.releases, { recursive: true, force: true });

  const done = `${id} is no longer deployed. It stays an ordinary agent, with its memory, until you run: claw agent remove ${id}`;
  return deployment.jobs.length > 0
    ? `${done}\nIf your crontab fired its jobs, run \`claw cron sync\`.`
    : done;
}
