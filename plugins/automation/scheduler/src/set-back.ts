// When the machine's clock goes back, nothing tells whether it was wrong before or is wrong now. So jobs follow it,
// in a way that the next correction can undo.
import type { Job, Outbox } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { describeTime, nextRun, rewind, SET_BACK_MS, zoneNamed } from '@claw/core/lib/schedule';
import { type Entry, mayRunAgain, type Tables } from './tables.ts';

const MAX_JOBS_NAMED = 10;

/** Call it in a transaction. It costs one look-up unless the clock has gone back. */
export function followClockBack(tables: Tables, outbox: Outbox, now: number): void {
  const revived: Job[] = [];
  const doubtful: Entry[] = [];
  for (const entry of tables.seenAfter(now + SET_BACK_MS)) {
    const { job, madeAt = 0, dueAt, retryOf } = entry;
    const madeLater = madeAt > now + SET_BACK_MS;
    const moved: Entry = { ...entry, seenAt: now, notBefore: undefined };
    if (retryOf !== undefined) Object.assign(moved, { retryOf: Math.min(retryOf, now), notBefore: now });

    if (dueAt !== undefined) {
      const rewound = rewind(job.clock, dueAt, now);
      moved.dueAt = rewound === entry.ranFor ? nextRun(job.clock, rewound) : rewound;
      if ('at' in job.clock && madeLater) doubtful.push(entry);
    } else if ('at' in job.clock && job.clock.at > now && !madeLater && mayRunAgain(entry)) {
      Object.assign(moved, { dueAt: job.clock.at, ranFor: undefined });
      revived.push(job);
    }
    tables.put(moved);
  }

  const tell = (key: string, news: string, jobs: Job[]): void => {
    const more = jobs.length > MAX_JOBS_NAMED ? ['`claw job list` has the rest.'] : [];
    const lines = [
      `⚠️ The machine's clock has gone back. ${news}`,
      ...jobs.slice(0, MAX_JOBS_NAMED).map(lineOf),
    ];
    if (jobs.length > 0) outbox.notifyOwner(`clock ${key}`, [...lines, ...more].join('\n'));
  };
  tell(`revived ${now}`, 'These had come due by its earlier time, and are now waiting again:', revived);
  // A machine with no battery for its clock does this at every boot, so these are named only once.
  tell(
    `doubted ${doubtful.reduce((latest, { madeAt }) => Math.max(latest, madeAt!), 0)}`,
    'If it was wrong when these were set, their dates may be wrong too:',
    doubtful.map(({ job }) => job),
  );
}

function lineOf({ id, clock, timeZone, input }: Job): string {
  const when = describeTime((clock as { at: number }).at, zoneNamed(timeZone));
  return `- Job ${id} ("${oneLine(input.text, 100)}"), on ${when}`;
}
