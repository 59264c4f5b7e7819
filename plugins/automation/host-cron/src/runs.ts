import { oneLine } from '@claw/core/lib';
import { table } from '@claw/core/lib/operations';
import { describeTime } from '@claw/core/lib/schedule';
import type { JobRun } from '@claw/jobs';
import { type Ctx, getCronJob, listCronJobs } from './jobs.ts';

const MAX_RUNS_OF_EACH = 5;

export interface CronRun extends Pick<JobRun, 'status' | 'delivery' | 'detail'> {
  agent: string;
  job: string;
  at: number;
  timeZone: string;
}

/** Newest first: all that are kept of one job, or else the latest few of each. */
export async function listRuns(ctx: Ctx, agent?: string, name?: string): Promise<CronRun[]> {
  const all = agent && name ? [await getCronJob(ctx, agent, name)] : await listCronJobs(ctx);
  const jobs = all.filter((job) => !agent || job.agent === agent);
  if (agent && jobs.length === 0) throw new Error(`${agent} has no jobs for cron. See \`claw cron list\`.`);

  const runs = jobs.flatMap((job) => {
    const latest = ctx
      .use('jobs')
      .runs(job.id)
      .slice(0, name ? undefined : MAX_RUNS_OF_EACH);
    const about = { agent: job.agent, job: job.name, timeZone: job.timeZone };
    return latest.map(({ dueAt, status, delivery, detail }) => ({
      ...about,
      at: dueAt,
      status,
      delivery,
      detail,
    }));
  });
  return runs.toSorted((a, b) => b.at - a.at);
}

export function showRuns(runs: CronRun[]): string {
  return table(runs, {
    empty: 'Nothing has run yet.',
    header: ['TIME', 'AGENT', 'JOB', 'RUN', 'DELIVERY', ''],
    row: (run) => [
      describeTime(run.at, run.timeZone),
      run.agent,
      run.job,
      run.status === 'answered' ? 'done' : run.status,
      run.delivery,
      oneLine(run.detail, 160),
    ],
  });
}
