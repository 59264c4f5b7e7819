// What becomes of a job whose time has come. Call each function in a transaction.
import { HOUR_MS } from '@claw/core/lib';
import {
  catchUp,
  clockOf,
  describeTime,
  doubtMs,
  nextRun,
  skipRun,
  zoneNamed,
} from '@claw/core/lib/schedule';
import type { Job } from './contract.ts';
import { type Entry, isChecked, wakeTime } from './entry.ts';
import { inputFor } from './input.ts';
import type { JobsParts } from './parts.ts';
import { newInputId } from './runs.ts';

const DEFAULT_GRACE_MS = HOUR_MS;

export function retryDue(parts: JobsParts, entry: Entry, now: number): void {
  const { job, notBefore = now } = entry;
  const [retry, ...retries] = entry.retries;
  // A time can be too late to be of use, but an event is still news.
  const isLate = job.when.trigger === 'clock' && now - notBefore > (job.graceMs ?? DEFAULT_GRACE_MS);
  if (!isLate) return parts.runs.retry({ ...entry, retries }, retry!);
  miss(parts, job, retry!.dueAt);
  parts.table.put({ ...entry, retries });
}

/** For the gateway. However late it is, at most one run catches up. */
export function runDue(parts: JobsParts, entry: Entry, now: number): void {
  const { table, log, runs } = parts;
  const { job, notBefore } = entry;
  const { graceMs = DEFAULT_GRACE_MS } = job;
  const clock = clockOf(job)!;

  const dueAt = skipRun(clock, entry.dueAt!, now, entry.ranFor);
  if (dueAt === undefined || dueAt > now) return table.put({ ...entry, dueAt });
  const waitMs = 'at' in clock && !notBefore ? doubtMs(now - dueAt - Math.min(graceMs, DEFAULT_GRACE_MS)) : 0;
  if (waitMs > 0) return table.put({ ...entry, notBefore: now + waitMs });

  const { runAt, missedAt, nextAt } = catchUp(clock, dueAt, now, graceMs);
  if (runAt === undefined) {
    miss(parts, job, missedAt!);
    return table.put({ ...entry, dueAt: nextAt });
  }
  if (missedAt !== undefined) log.add({ job: job.id, dueAt: missedAt });
  const lastByClock = { dueAt: runAt, input: newInputId(entry) };
  runs.attempt({ ...entry, dueAt: nextAt, ranFor: runAt, lastByClock }, { ...lastByClock, attempt: 1 });
}

/** For the crontab, which says itself what is due. See `Jobs.runDue`. */
export function runForCron({ ctx, runs }: JobsParts, entry: Entry, dueAt: number): string | undefined {
  const { job, lastByClock: last } = entry;
  // A last run that lies in the future was made under a wrong clock, and stands only for its own time.
  const isMade = last && (last.dueAt === dueAt || (dueAt < last.dueAt && last.dueAt <= Date.now()));
  if (isMade && ctx.use('inbox').receipt(last.input)) return last.input;
  if (job.paused || runs.isBusy(job.id)) return undefined;

  const lastByClock = { dueAt, input: newInputId(entry) };
  const isAhead = (entry.dueAt ?? Infinity) > dueAt;
  const place = isAhead ? {} : { dueAt: nextRun(clockOf(job)!, dueAt), ranFor: dueAt };
  return runs.begin({ ...entry, ...place, lastByClock }, { ...lastByClock, attempt: 1 });
}

/** After a backup is restored. What came due since it was made may have run then, so none of that is done now. */
export function forgoPassed({ table, log, failures }: JobsParts, now: number): void {
  for (const entry of table.all()) {
    const { job, dueAt, retries } = entry;
    table.setState(job.id, undefined);
    const missedAt = retries[0]?.dueAt ?? (isChecked(job) ? undefined : dueAt);
    if (missedAt === undefined || missedAt > now || wakeTime(entry) === undefined) continue;

    log.add({ job: job.id, dueAt: missedAt });
    const nextAt = dueAt !== undefined && dueAt <= now ? catchUp(clockOf(job)!, dueAt, now, 0).nextAt : dueAt;
    table.put({ ...entry, dueAt: nextAt, retries: [] });
    if (nextAt === undefined)
      failures.tell(
        job,
        'restored',
        'came due after the backup was made. It may have run then, so it is not run now.',
      );
  }
}

/** A job that repeats will run again, so only the loss of a single run is news. */
function miss({ ctx, log, failures }: JobsParts, job: Job, dueAt: number): void {
  log.add({ job: job.id, dueAt });
  if (job.when.at === undefined) return;
  const late = `was due on ${describeTime(dueAt, zoneNamed(job.timeZone))}, when claw was not running`;
  // A job that a wrong clock missed may be missed once more.
  const key = `missed:${crypto.randomUUID()}`;
  if (job.run.action !== 'reminder') return failures.tell(job, key, `${late}, and has not run.`);
  // Whoever set a reminder hears of its loss, and they may not be the owner.
  const overdue = { ...job, run: { ...job.run, text: `${job.run.text}\n\nThis ${late}.` } };
  ctx.use('inbox').accept({ ...inputFor(ctx, overdue, { dueAt }), id: `job:${job.id}:${key}` });
}
