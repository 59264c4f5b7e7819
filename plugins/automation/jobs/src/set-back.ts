// When the machine's clock goes back, nothing tells whether it was wrong before or is wrong now. So jobs follow it,
// in a way that the next correction can undo.
import { oneLine } from '@claw/core/lib';
import { clockOf, describeTime, nextRun, rewind, SET_BACK_MS, zoneNamed } from '@claw/core/lib/schedule';
import type { Job } from './contract.ts';
import { type Entry, mayRunAgain, titleOf } from './entry.ts';
import type { JobsParts } from './parts.ts';

const MAX_JOBS_NAMED = 10;

/** Call it in a transaction. It costs one look-up unless the clock has gone back. */
export function followClockBack({ ctx, table }: JobsParts, now: number): void {
  const revived: Job[] = [];
  const doubtful: Entry[] = [];
  for (const entry of table.seenAfter(now + SET_BACK_MS)) {
    const { job, madeAt = 0, dueAt } = entry;
    const { at } = job.when;
    const madeLater = madeAt > now + SET_BACK_MS;
    const retries = entry.retries.map((retry) => ({ ...retry, dueAt: Math.min(retry.dueAt, now) }));
    const moved: Entry = { ...entry, retries, seenAt: now, notBefore: retries.length > 0 ? now : undefined };

    if (dueAt !== undefined) {
      const clock = clockOf(job)!;
      const rewound = rewind(clock, dueAt, now);
      moved.dueAt = rewound === entry.ranFor ? nextRun(clock, rewound) : rewound;
      if (at !== undefined && madeLater) doubtful.push(entry);
    } else if (at !== undefined && at > now && !madeLater && mayRunAgain(entry)) {
      Object.assign(moved, { dueAt: at, ranFor: undefined });
      revived.push(job);
    }
    table.put(moved);
  }

  function tell(key: string, news: string, jobs: Job[]): void {
    if (jobs.length === 0) return;
    const lines = [
      `⚠️ The machine's clock has gone back. ${news}`,
      ...jobs.slice(0, MAX_JOBS_NAMED).map(lineFor),
    ];
    if (jobs.length > MAX_JOBS_NAMED) lines.push('`claw job list` has the rest.');
    ctx.use('outbox').notifyOwner(`clock ${key}`, lines.join('\n'));
  }
  tell(`revived ${now}`, 'These had come due by its earlier time, and are now waiting again:', revived);
  // A machine with no battery for its clock does this at every boot, so these are named only once.
  const newest = doubtful.reduce((latest, { madeAt }) => Math.max(latest, madeAt!), 0);
  const doubt = 'If it was wrong when these were set, their dates may be wrong too:';
  tell(
    `doubted ${newest}`,
    doubt,
    doubtful.map(({ job }) => job),
  );
}

function lineFor(job: Job): string {
  const when = describeTime(job.when.at!, zoneNamed(job.timeZone));
  return `- Job ${job.id} ("${oneLine(titleOf(job), 100)}"), on ${when}`;
}
