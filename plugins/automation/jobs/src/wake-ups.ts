import type { Finding, Scheduler } from '@claw/core';
import { messageOf, MINUTE_MS, unlessAborted } from '@claw/core/lib';
import type { JobsContext } from './context.ts';
import { retryDue, runDue } from './due.ts';
import { type Entry, isChecked } from './entry.ts';
import type { JobsParts } from './parts.ts';
import { followClockBack } from './set-back.ts';
import { checkDue } from './triggers.ts';

const RETRY_MS = 5000;
/** So many jobs share a commit, and other work gets its turn before the next. */
const BATCH_SIZE = 50;
/** How late a wake-up may be after the machine has slept. A check can wait, so an idle home is seldom woken. */
const LEEWAY_MS = { punctual: MINUTE_MS, checks: 30 * MINUTE_MS };

/** Keeps the scheduler set to the home's one next wake-up, and does what is due when it comes. */
export class WakeUps {
  readonly #parts: JobsParts;
  /** The jobs that are passed over for now: until a check of theirs ends, or until a time that was not stored. */
  readonly #held = new Map<string, number>();
  readonly #sleepers = new Set<{ at: number; wake(): void }>();
  /** Set only while the gateway follows the clock. */
  #scheduler?: Scheduler;
  /** What the scheduler was last asked for, unless that has come. */
  #request?: string;
  #retry?: NodeJS.Timeout;
  #wokenAt = 0;

  constructor(parts: JobsParts) {
    this.#parts = parts;
    const { ctx, table } = parts;
    table.onChange = (id) => {
      if (this.nextCheck(id)) this.#held.delete(id);
      this.#schedule();
    };
    ctx.on('wake', () => this.#wake());
    ctx.on('draining', () => this.#stop());
    ctx.defer(() => this.#stop());
  }

  async start(): Promise<void> {
    const { ctx } = this.#parts;
    const missing = await schedulerProblem(ctx);
    if (missing)
      return ctx.use('host').notifyOwner(`jobs ${missing.problem}`, `⚠️ ${missing.problem} ${missing.fix}`);
    this.#scheduler = await ctx.find('scheduler');
    this.#schedule();
  }

  /** The time of a job's next check, if that was not stored. */
  nextCheck(id: string): number | undefined {
    const until = this.#held.get(id);
    return until === Infinity ? undefined : until;
  }

  async sleepUntil(at: number, signal: AbortSignal): Promise<void> {
    if (at <= Date.now()) return signal.throwIfAborted();
    const { promise, resolve } = Promise.withResolvers<void>();
    const sleeper = { at, wake: resolve };
    this.#sleepers.add(sleeper);
    this.#schedule();
    await unlessAborted(signal, promise).finally(() => {
      if (this.#sleepers.delete(sleeper)) this.#schedule();
    });
  }

  #stop(): void {
    this.#scheduler = undefined;
    clearTimeout(this.#retry);
  }

  #schedule(): void {
    if (!this.#scheduler) return;
    const next = this.#parts.table.nextWake([...this.#held.keys()]);
    const at = Math.min(
      next.at,
      ...this.#held.values(),
      ...this.#sleepers.values().map((sleeper) => sleeper.at),
    );
    const leewayMs = next.punctual || this.#sleepers.size > 0 ? LEEWAY_MS.punctual : LEEWAY_MS.checks;
    const request = `${at} ${leewayMs}`;
    if (request === this.#request) return;
    this.#request = request;
    this.#scheduler
      .wakeAt(at === Infinity ? undefined : at, leewayMs)
      .catch((error: unknown) => this.#tryAgain('The scheduler did not take the next wake-up', error));
  }

  #wake(): void {
    if (!this.#scheduler) return;
    const { ctx, table } = this.#parts;
    const now = Date.now();
    this.#request = undefined;
    for (const sleeper of this.#sleepers)
      if (sleeper.at <= now && this.#sleepers.delete(sleeper)) sleeper.wake();
    const clockWentBack = now < this.#wokenAt;
    this.#wokenAt = now;
    for (const [id, until] of this.#held)
      if (until <= now || (clockWentBack && until < Infinity)) this.#held.delete(id);
    try {
      ctx.use('store').transaction(() => {
        followClockBack(this.#parts, now);
        for (const entry of table.due(now, [...this.#held.keys()], BATCH_SIZE)) this.#handle(entry, now);
        table.dropLongSpent(now);
      });
      this.#retry = undefined;
      this.#schedule();
    } catch (error) {
      this.#tryAgain('Jobs are due and could not be started', error);
    }
  }

  #handle(entry: Entry, now: number): void {
    const { ctx } = this.#parts;
    if (entry.retries.length > 0) return retryDue(this.#parts, entry, now);
    if (!isChecked(entry.job)) return runDue(this.#parts, entry, now);
    ctx.use('store').afterCommit(() => void this.#check(entry));
  }

  async #check(entry: Entry): Promise<void> {
    const { id } = entry.job;
    this.#held.set(id, Infinity);
    try {
      const nextAt = await checkDue(this.#parts, entry).finally(() => this.#held.delete(id));
      if (nextAt) this.#held.set(id, nextAt);
      this.#schedule();
    } catch (error) {
      this.#tryAgain(`What the trigger of job ${id} saw could not be stored`, error);
    }
  }

  /** As on a full disk. Only the first failure in a row is logged. */
  #tryAgain(what: string, error: unknown): void {
    if (!this.#scheduler) return;
    if (!this.#retry) this.#parts.ctx.log.error(`${what}: ${messageOf(error)}`);
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#wake(), RETRY_MS);
  }
}

export async function schedulerProblem(ctx: JobsContext): Promise<Finding | undefined> {
  const stopped = 'No job runs by its clock, and neither does the heartbeat. They are all kept.';
  const enable = '`claw plugin enable scheduler`';
  try {
    if (await ctx.find('scheduler')) return undefined;
    return { problem: `No scheduler is enabled. ${stopped}`, fix: `Run ${enable}.` };
  } catch (error) {
    const fix = `Update that plugin, or disable it and run ${enable}.`;
    return { problem: `The scheduler cannot be used (${messageOf(error)}). ${stopped}`, fix };
  }
}
