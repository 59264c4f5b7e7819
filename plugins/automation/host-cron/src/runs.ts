import type { CliRun } from '@claw/core';
import { listing, oneLine } from '@claw/core/lib';
import { worstDelivery } from '@claw/core/lib/conversation';
import { need } from '@claw/core/lib/system';
import { describeTime } from '@claw/core/lib/schedule';
import { type Ctx, hostJobs, jobNamed } from './jobs.ts';

const RUNS_SHOWN = { ofOneJob: 50, ofEach: 5 };

/** `claw cron runs`, newest first. */
export async function printRuns(
  ctx: Ctx,
  { args: [agent, name], options: { json }, print }: CliRun<{ json?: boolean }>,
): Promise<void> {
  const [inbox, outbox] = await Promise.all([need(ctx, 'inbox'), need(ctx, 'outbox')]);
  const jobs = name
    ? [await jobNamed(ctx, agent!, name)]
    : (await hostJobs(ctx)).filter((job) => job.agent === (agent ?? job.agent));
  if (agent && jobs.length === 0) throw new Error(`${agent} has no jobs for cron. See \`claw cron list\`.`);
  const limit = name ? RUNS_SHOWN.ofOneJob : RUNS_SHOWN.ofEach;

  const runs = jobs.flatMap((job) =>
    inbox
      .receipts({ conversation: job.input(Date.now()).conversation, limit })
      .map(({ acceptedAt: at, status, turn, reply = '' }) => {
        const worst = worstDelivery(turn ? outbox.deliveries(turn) : []);
        const outcome = { status, delivery: worst?.status ?? 'none', detail: worst?.problem ?? reply };
        return { agent: job.agent, job: job.name, at, timeZone: job.timeZone, ...outcome };
      }),
  );
  print(
    listing(
      runs.toSorted((a, b) => b.at - a.at),
      {
        json,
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
      },
    ),
  );
}
