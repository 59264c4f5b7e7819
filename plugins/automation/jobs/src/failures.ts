// The one policy for runs that go wrong: what is tried again and when, and how often the owner hears of it.
import { backoffMs, clip, HOUR_MS, localTime, oneLine, plural } from '@claw/core/lib';
import { addressKey } from '@claw/core/lib/conversation';
import type { Job } from './contract.ts';
import type { JobsContext } from './context.ts';
import { type Entry, isSpent, titleOf } from './entry.ts';
import { destinationOf } from './input.ts';
import { describeRefusals, isSameRefusal } from './refusals.ts';
import type { LoggedRun } from './run-log.ts';

export const DEFAULT_ATTEMPTS = 3;
const FIRST_WAIT_MS = 30_000;
/** @limit The wait before a job that keeps failing is tried again. It doubles from 30 seconds up to this. */
const MAX_WAIT_MS = HOUR_MS;
/** @limit How often in one day the owner is told that one job went wrong. */
const MAX_NOTICES_PER_DAY = 3;
const MAX_PROBLEM_CHARS = 2000;

/** Each method returns the entry as it is afterwards. Store that in the transaction of the call. */
export class Failures {
  readonly #ctx: JobsContext;

  constructor(ctx: JobsContext) {
    this.#ctx = ctx;
  }

  recovered(entry: Entry): Entry {
    const told = entry.told && { ...entry.told, ofStreak: false };
    return { ...entry, failures: 0, notBefore: undefined, told };
  }

  /** For a run that did not do its work, and so is tried again while it has attempts left. */
  failed(given: Entry, run: LoggedRun, problem: string): Entry {
    const entry = withFailure(given);
    const { dueAt, attempt = 1, input } = run;
    if (attempt >= (entry.job.attempts ?? DEFAULT_ATTEMPTS)) return this.#reportStreak(entry, run, problem);
    return { ...entry, retries: [...entry.retries, { dueAt, attempt: attempt + 1, after: input }] };
  }

  /** For a trigger that could not look. Its next look is the retry. */
  checkFailed(given: Entry, run: LoggedRun, problem: string): Entry {
    const entry = withFailure(given);
    const isLasting = entry.failures >= (entry.job.attempts ?? DEFAULT_ATTEMPTS);
    return isLasting ? this.#reportStreak(entry, run, problem) : entry;
  }

  /** For a run that may be partly done, and so is never tried again. */
  abandoned(entry: Entry, run: LoggedRun, how: 'failed' | 'was cut off', problem: string): Entry {
    const news = `${how}. It may be partly done, so that run is not repeated.`;
    return this.#report(withFailure(entry), run, `${news}\n\n${clip(problem, MAX_PROBLEM_CHARS)}`);
  }

  /** For a run that came to its end without something that it needed. The rest of it may be useful, so it goes on. */
  blocked(given: Entry, run: LoggedRun): Entry {
    const entry = { ...given, failures: given.failures + 1 };
    return hasNewRefusal(entry, run) ? this.#report(entry, run, 'could not do all of its work.') : entry;
  }

  /** The owner hears each `key` once: in the job's chat if that is theirs, since that needs no gateway. */
  tell(job: Job, key: string, news: string, turn?: string): void {
    if (job.muted) return;
    const ctx = this.#ctx;
    const id = `job ${job.id} ${key}`;
    const text = `⚠️ Job ${job.id} ("${oneLine(titleOf(job), 300)}") ${news}`;
    const to = destinationOf(ctx, job);
    const ownersChats = ctx.use('chat').ownerChats();
    const isOwners =
      to && ownersChats.some((each) => addressKey(each.to) === addressKey({ ...to, thread: undefined }));
    if (isOwners) ctx.use('outbox').post({ id, to, text, turn });
    else ctx.use('outbox').notifyOwner(id, text, turn);
  }

  #reportStreak(entry: Entry, run: LoggedRun, problem: string): Entry {
    const { job, failures } = entry;
    const news = failures > 1 ? `has failed ${plural(failures, 'time')} in a row.` : 'failed.';
    const advice = isSpent(entry) ? '' : `\n\nIt stays on. \`claw job pause ${job.id}\` stops it.`;
    return this.#report(entry, run, `${news}\n\n${clip(problem, MAX_PROBLEM_CHARS)}${advice}`);
  }

  /** The owner hears when a job begins to fail and when it lacks something new, and otherwise once a day. */
  #report(entry: Entry, run: LoggedRun, news: string): Entry {
    const { job, told } = entry;
    const { day } = localTime(job.timeZone);
    const count = told?.day === day ? told.count : 0;
    const isRepeat = count > 0 && told!.ofStreak && !hasNewRefusal(entry, run);
    if (job.muted || isRepeat || count >= MAX_NOTICES_PER_DAY) return entry;

    const text = [news, describeRefusals(job, run.refusals)].filter(Boolean).join('\n\n');
    this.tell(job, crypto.randomUUID(), text, run.input);
    return { ...withRefusalsTold(entry, run), told: { day, count: count + 1, ofStreak: true } };
  }
}

export function withRefusalsTold(entry: Entry, { refusals = [] }: LoggedRun): Entry {
  if (refusals.length === 0) return entry;
  const others = entry.refusals?.filter((known) => !refusals.some((each) => isSameRefusal(known, each)));
  return { ...entry, refusals: [...(others ?? []), ...refusals] };
}

function hasNewRefusal(entry: Entry, { refusals = [] }: LoggedRun): boolean {
  return refusals.some((each) => !entry.refusals?.some((known) => isSameRefusal(known, each)));
}

function withFailure(entry: Entry): Entry {
  const failures = entry.failures + 1;
  return { ...entry, failures, notBefore: Date.now() + backoffMs(failures, FIRST_WAIT_MS, MAX_WAIT_MS) };
}
