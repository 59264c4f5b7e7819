// A job, and where it stands.
import type { Grant } from '@claw/core';
import { clockOf, nextRun } from '@claw/core/lib/schedule';
import type { Job } from './contract.ts';

export interface Entry {
  job: Job;
  /** The next time on its clock. */
  dueAt?: number;
  /** When its last run by the clock was due. A repeating job counts from when it was made. */
  ranFor?: number;
  /** That run, so that the other driver does not make it again. */
  lastByClock?: { dueAt: number; input: string };
  /** What the machine's clock showed when the job was made, and the most that it has shown at any change since. */
  madeAt?: number;
  seenAt?: number;
  /** The runs that failed and are to be tried again, oldest first. */
  retries: Retry[];
  /** The attempts in a row that went wrong, and the end of the wait after the last. */
  failures: number;
  notBefore?: number;
  /** The notices of the last day that had one, and whether the owner has heard of the present failures. */
  told?: { day: string; count: number; ofStreak: boolean };
  /** What its runs were refused, as far as the owner has been told. */
  refusals?: Refusal[];
  /** The plugin of its source is turned off. It is kept for when that comes back. */
  orphaned?: boolean;
}

export interface Retry {
  dueAt: number;
  /** The number of the attempt that is to be made. */
  attempt: number;
  /** The input of the last attempt, if it got as far as the inbox. */
  after?: string;
}

export interface Refusal {
  /** To follow "It was not allowed to". */
  action: string;
  /** What would allow it. */
  grant?: Grant;
  /** The agent had that grant already, so only the job lacked it. */
  wasGranted?: boolean;
}

/** The entry of a job that starts from now. */
export function freshEntry(job: Job, now: number): Entry {
  const entry = { job, madeAt: now, retries: [], failures: 0 };
  const clock = clockOf(job);
  if (!clock) return entry;
  return 'at' in clock
    ? { ...entry, dueAt: clock.at }
    : { ...entry, dueAt: nextRun(clock, now), ranFor: now };
}

/** Whether its clock says when to ask its trigger, and not when to run. */
export function isChecked(job: Job): boolean {
  return job.when.trigger !== 'clock' && !!clockOf(job);
}

/** When the gateway next has something to do for it, once no run is under way. */
export function wakeTime({ job, dueAt, retries, notBefore = 0, orphaned }: Entry): number | undefined {
  const at = retries[0]?.dueAt ?? (job.driver === 'cron' ? undefined : dueAt);
  return job.paused || orphaned || at === undefined ? undefined : Math.ceil(Math.max(at, notBefore));
}

/** Whether it is a one-off job whose time has passed. A source decides by itself when its jobs go. */
export function isSpent({ job, dueAt, retries }: Entry): boolean {
  return job.when.at !== undefined && !job.source && dueAt === undefined && retries.length === 0;
}

/** Whether a one-off job is still wanted, should its time come again. Only a reminder can be repeated without harm. */
export function mayRunAgain({ job, ranFor }: Entry): boolean {
  return job.when.at !== undefined && (ranFor === undefined || job.run.action === 'reminder');
}

export function titleOf({ title, run }: Job): string {
  return title ?? run.text ?? run.action;
}
