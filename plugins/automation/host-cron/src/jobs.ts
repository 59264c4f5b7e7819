// The jobs that a crontab may fire, as its lines and `claw cron` name them.
import type { Context } from '@claw/core';
import { nearest } from '@claw/core/lib';
import { zoneNamed } from '@claw/core/lib/schedule';
import type { Job, Script } from '@claw/jobs';
import type manifest from './manifest.ts';

export type Ctx = Context<typeof manifest>;

/** The job with the id `AGENT:NAME`. */
export interface CronJob extends Pick<Job, 'id' | 'agent' | 'driver'> {
  name: string;
  cron: string;
  timeZone: string;
  /** The secrets of its script, which under cron can come only from secrets.env. */
  secrets?: string[];
}

export async function listCronJobs(ctx: Ctx): Promise<CronJob[]> {
  const jobs = ctx.use('jobs');
  await jobs.refresh();
  const listed = jobs
    .list()
    .flatMap(({ id, agent, driver = 'gateway', when: { cron }, timeZone, run }): CronJob[] => {
      if (driver === 'gateway' || !cron) return [];
      const { secrets } = (run.script ?? {}) as Partial<Script>;
      return [
        {
          id,
          agent,
          driver,
          name: id.slice(id.indexOf(':') + 1),
          cron,
          timeZone: zoneNamed(timeZone),
          secrets,
        },
      ];
    });
  return listed.toSorted((a, b) => a.agent.localeCompare(b.agent));
}

export async function getCronJob(ctx: Ctx, agent: string, name: string): Promise<CronJob> {
  const jobs = await listCronJobs(ctx);
  const job = jobs.find((each) => each.agent === agent && each.name === name);
  if (job) return job;
  const hint = nearest(
    `${agent} ${name}`,
    jobs.map((each) => `${each.agent} ${each.name}`),
  );
  throw new Error(
    `There is no job "${agent} ${name}".${hint ? ` The nearest is "${hint}".` : ''} If it has gone, run \`claw cron sync\`.`,
  );
}
