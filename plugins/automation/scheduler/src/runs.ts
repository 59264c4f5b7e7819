import type { Context, Job, Receipt } from '@claw/core';
import { backoffMs, clip, localTime, messageOf, oneLine, plural } from '@claw/core/lib';
import { catchUp, describeTime, doubtMs, skipRun, zoneNamed } from '@claw/core/lib/schedule';
import type manifest from './manifest.ts';
import type { Entry, Tables } from './tables.ts';

const GRACE_MS = 3_600_000;
const ATTEMPTS = 3;
const FIRST_WAIT_MS = 30_000;
const MAX_WAIT_MS = 3_600_000;

/** Begins and ends the runs of jobs. Call each method in a transaction, so that a run happens exactly once. */
export class Runs {
  readonly #ctx: Context<typeof manifest>;
  readonly #tables: Tables;

  constructor(ctx: Context<typeof manifest>, tables: Tables) {
    this.#ctx = ctx;
    this.#tables = tables;
  }

  /** For a job whose time has come. */
  fire(given: Entry, now: number): void {
    const { job, retryOf, notBefore = 0 } = given;
    const { graceMs = GRACE_MS } = job;
    const entry = { ...given, retryOf: undefined };
    if (retryOf !== undefined) {
      if (now - notBefore <= graceMs) return this.#attempt(entry, retryOf, true);
      this.#miss(job, retryOf);
      return this.#tables.put(entry);
    }

    const dueAt = skipRun(job.clock, entry.dueAt!, now, entry.ranFor);
    if (dueAt === undefined || dueAt > now) return this.#tables.put({ ...entry, dueAt });
    const waitMs = 'at' in job.clock && !notBefore ? doubtMs(now - dueAt - graceMs) : 0;
    if (waitMs > 0) return this.#tables.put({ ...entry, notBefore: now + waitMs });

    const { runAt, missedAt, nextAt } = catchUp(job.clock, dueAt, now, graceMs);
    entry.dueAt = nextAt;
    if (runAt === undefined) {
      this.#miss(job, missedAt!);
      return this.#tables.put(entry);
    }
    if (missedAt !== undefined) this.#tables.addRun(job.id, missedAt);
    this.#attempt({ ...entry, ranFor: runAt }, runAt, false);
  }

  /** For a job whose time came before a backup was restored. It may have run after that backup was made. */
  forgo(entry: Entry, now: number): void {
    const { job, dueAt, retryOf } = entry;
    const passed = dueAt !== undefined && dueAt <= now;
    this.#tables.addRun(job.id, retryOf ?? dueAt!);
    const nextAt = passed ? catchUp(job.clock, dueAt, now, 0).nextAt : dueAt;
    this.#tables.put({ ...entry, dueAt: nextAt, retryOf: undefined });
    if (nextAt === undefined)
      this.#tell(
        job,
        'restored',
        'came due after the backup was made. It may have run then, so it is not run now.',
      );
  }

  /** Without `dueAt` it is a run by hand, which is neither retried nor reported. */
  begin(entry: Entry, dueAt?: number, retry?: boolean): string {
    const { job } = entry;
    const input = `job:${job.id}:${crypto.randomUUID()}`;
    const purpose = `the job "${oneLine(job.input.text, 60)}"`;
    this.#ctx.use('inbox').accept({ purpose, ...job.input, id: input, quiet: true, retry });
    this.#tables.addRun(job.id, dueAt ?? Date.now(), input);
    this.#tables.put({ ...entry, running: { input, dueAt } });
    return input;
  }

  end({ running, ...entry }: Entry, { status, reply = '' }: Receipt): void {
    const { dueAt } = running!;
    if (status === 'failed' && dueAt !== undefined) return this.#fail(entry, dueAt, reply);
    if (status === 'interrupted' && dueAt !== undefined) return this.#giveUp(entry, running!.input, reply);
    const recovered = status === 'answered' && { failures: 0, notBefore: undefined, retryOf: undefined };
    this.#tables.put({ ...entry, ...recovered });
  }

  #attempt(entry: Entry, dueAt: number, retry: boolean): void {
    try {
      this.#ctx.use('store').transaction(() => this.begin(entry, dueAt, retry));
    } catch (error) {
      this.#fail(entry, dueAt, messageOf(error));
    }
  }

  #fail(entry: Entry, dueAt: number, problem: string): void {
    const { job } = entry;
    const { attempts = ATTEMPTS } = job;
    const failures = entry.failures + 1;
    const givenUp = failures % attempts === 0;
    const notBefore = Date.now() + backoffMs(failures, FIRST_WAIT_MS, MAX_WAIT_MS);
    this.#tables.put({ ...entry, failures, notBefore, retryOf: givenUp ? undefined : dueAt });
    if (!givenUp) return;
    const then = entry.dueAt === undefined ? '' : `\n\nIt stays on. \`claw job pause ${job.id}\` stops it.`;
    const text = `has failed ${plural(failures, 'time')} in a row.\n\n${clip(problem, 2000)}${then}`;
    this.#tell(job, `failing ${localTime(job.timeZone).day}`, text);
  }

  /** For a run that may be partly done. The owner hears of the first in a row, and then of one a day. */
  #giveUp(entry: Entry, input: string, problem: string): void {
    const { job, failures } = entry;
    const notBefore = Date.now() + backoffMs(failures + 1, FIRST_WAIT_MS, MAX_WAIT_MS);
    this.#tables.put({ ...entry, failures: failures + 1, notBefore, retryOf: undefined });
    const text = `was cut off. It may be partly done, so that run is not repeated.\n\n${clip(problem, 2000)}`;
    this.#tell(job, failures === 0 ? input : `cut off ${localTime(job.timeZone).day}`, text);
  }

  /** A job that repeats will run again, so only the loss of a single run is news. */
  #miss(job: Job, dueAt: number): void {
    this.#tables.addRun(job.id, dueAt);
    if (!('at' in job.clock)) return;
    const { id, input, timeZone } = job;
    const late = `was due on ${describeTime(dueAt, zoneNamed(timeZone))}, when claw was not running`;
    // A job that a wrong clock missed may be missed once more.
    const key = `missed:${crypto.randomUUID()}`;
    if (input.runner !== 'reminder') return this.#tell(job, key, `${late}, and has not run.`);
    // Whoever set a reminder hears of its loss, and they may not be the owner.
    const text = `${input.text}\n\nThis ${late}.`;
    this.#ctx.use('inbox').accept({ ...input, id: `job:${id}:${key}`, text, quiet: true });
  }

  /** The owner hears each `key` once. */
  #tell({ id, input }: Job, key: string, text: string): void {
    this.#ctx
      .use('outbox')
      .notifyOwner(`job ${id} ${key}`, `⚠️ Job ${id} ("${oneLine(input.text, 300)}") ${text}`);
  }
}
