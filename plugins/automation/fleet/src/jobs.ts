// A fleet's crons as rows of the one table of jobs. The gateway and the user's crontab both follow their clocks.
import type { Job } from '@claw/jobs';
import { listDeployed, toScript } from './agents.ts';
import type { Ctx, HomeCtx } from './context.ts';
import type { DeployedJob } from './installation.ts';

export const JOB_SOURCE = 'fleet';

export function listFleetJobs(ctx: Ctx): Job[] {
  return listDeployed(ctx).flatMap((installation) => {
    const record = installation.record()!;
    return record.deployment.jobs.map((job) => toJob(installation.id, job, installation.codeDir(record)));
  });
}

export function syncFleetJobs(ctx: HomeCtx): void {
  ctx.use('jobs').sync(JOB_SOURCE, listFleetJobs(ctx));
}

export function listHealthJobs({ config: { fleetHealthCron: cron, timeZone } }: Ctx): Job[] {
  if (!cron) return [];
  const job: Job = {
    id: 'main:fleet-health',
    agent: 'main',
    title: "the check of the fleet's health",
    when: { trigger: 'clock', cron },
    timeZone,
    driver: 'both',
    run: { action: 'fleet-health' },
    runsIn: { name: 'fleet-health' },
    to: { owner: true },
    attempts: 1,
  };
  return [job];
}

function toJob(agent: string, deployed: DeployedJob, codeDir: string): Job {
  const { name, cron, timeZone, message, command, channel, silent } = deployed;
  const job: Omit<Job, 'run'> = {
    id: `${agent}:${name}`,
    agent,
    when: { trigger: 'clock', cron },
    timeZone,
    driver: 'both',
    to: silent ? undefined : { owner: true, channel },
  };
  if (!command) return { ...job, run: { action: 'turn', text: message } };

  const script = { ...toScript(command, codeDir), name: `${agent} ${name}` };
  // A script acts on the world, so one that fails is not tried again before its next time.
  return {
    ...job,
    run: { action: 'script', text: name, script },
    runsIn: { name: `cron/${name}` },
    attempts: 1,
    muted: silent,
  };
}
