import type { Clock, Inbox, Job, JobRun, Scheduler } from '@claw/core';
import { readText, replaceFile } from '@claw/core/lib';
import { Cron } from 'croner';

interface Stored extends Job {
  nextAt?: number;
  lastRun?: { input: string; dueAt: number };
}

/** Replace the file with your own store or queue. */
export class FileScheduler implements Scheduler {
  readonly #file: string;
  readonly #inbox: Inbox;
  readonly #jobs: Map<string, Stored>;

  constructor(file: string, inbox: Inbox) {
    this.#file = file;
    this.#inbox = inbox;
    this.#jobs = new Map(JSON.parse(readText(file) ?? '[]'));
  }

  save(job: Job): void {
    const nextAt = 'at' in job.clock ? job.clock.at : nextTime(job.clock);
    this.#jobs.set(job.id, { ...job, nextAt, lastRun: this.#jobs.get(job.id)?.lastRun });
    this.#write();
  }

  remove(id: string): boolean {
    const removed = this.#jobs.delete(id);
    this.#write();
    return removed;
  }

  list(): Stored[] {
    return [...this.#jobs.values()];
  }

  run(id: string): string {
    const job = this.#jobs.get(id);
    if (!job || this.#isRunning(job))
      throw new Error(`Job ${id} is ${job ? 'running already' : 'not known'}.`);
    return this.#begin(job, Date.now(), job.nextAt);
  }

  /** Only the last run is kept. */
  runs(id: string): JobRun[] {
    const run = this.#jobs.get(id)?.lastRun;
    const receipt = run && this.#inbox.receipt(run.input);
    return receipt ? [{ ...run, status: receipt.status }] : [];
  }

  /** A job waits while its last run is unfinished, so it never overlaps itself. */
  due(): Stored[] {
    return this.list().filter(
      (job) => !job.paused && (job.nextAt ?? Infinity) <= Date.now() && !this.#isRunning(job),
    );
  }

  fire(job: Stored): void {
    this.#begin(job, job.nextAt!, nextTime(job.clock));
  }

  #isRunning(job: Stored): boolean {
    return this.runs(job.id).some(({ status }) => status === 'pending' || status === 'running');
  }

  /** The inbox ignores a repeated id, so a crash before the file is written does not run the job twice. */
  #begin(job: Stored, dueAt: number, nextAt: number | undefined): string {
    const id = `job:${job.id}:${dueAt}`;
    this.#inbox.accept({ ...job.input, id });
    this.#jobs.set(job.id, { ...job, nextAt, lastRun: { input: id, dueAt } });
    this.#write();
    return id;
  }

  #write(): void {
    replaceFile(this.#file, JSON.stringify([...this.#jobs]));
  }
}

/** When a repeating clock next strikes. */
function nextTime(clock: Clock): number | undefined {
  if ('everyMs' in clock) return Date.now() + clock.everyMs;
  if ('cron' in clock) return new Cron(clock.cron, { timezone: clock.timeZone }).nextRun()?.getTime();
  return undefined;
}
