// The second driver of the table of jobs. Whether a run happens, and what follows a failure, is for `jobs` to say.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Delivery } from '@claw/core';
import { backoffMs, HOUR_MS, kindOf } from '@claw/core/lib';
import { nextRun } from '@claw/core/lib/schedule';
import type { RunStatus } from '@claw/jobs';
import { type CronJob, type Ctx, getCronJob } from './jobs.ts';
import { findLastDue } from './timing.ts';

/** The messages of so many of a job's runs are tried again, if they are still waiting. */
const MAX_RUNS_RETRIED = 10;
/** @limit How long a firing from cron tries to deliver its messages, when there is no gateway. */
const MAX_DELIVERY_MS = HOUR_MS;

export interface FireRequest {
  agent: string;
  name: string;
  /** When the command began. A call that is repeated in another process finds the same run by it. */
  at: number;
  when: 'now' | 'once' | 'if-due';
}

export interface Fired {
  /** A job that is paused, or whose last run has not ended, is `skipped`. */
  status: RunStatus | 'not due' | 'skipped';
  reply?: string;
  /** This run's messages. */
  deliveries: Delivery[];
}

export class CronDriver {
  readonly #ctx: Ctx;
  #draining = false;

  constructor(ctx: Ctx) {
    this.#ctx = ctx;
    ctx.on('draining', () => void (this.#draining = true));
  }

  async fire({ agent, name, at, when }: FireRequest): Promise<Fired> {
    const jobs = this.#ctx.use('jobs');
    const job = await getCronJob(this.#ctx, agent, name);
    const dueAt = when === 'now' ? at : findLastDue(job, at);
    if (dueAt === undefined || (when === 'if-due' && at - dueAt >= HOUR_MS)) {
      await this.#deliverEarlier(job);
      return { status: 'not due', deliveries: [] };
    }

    const input = when === 'now' ? jobs.run(job.id, `cron:${job.id}:${at}`) : jobs.runDue(job.id, dueAt);
    if (!input) return { status: 'skipped', deliveries: [] };
    const { status, reply } = await jobs.ended(input);
    if (reply === undefined) return waitForHandover();

    // By hand, nobody wants to wait. From cron, the job's next firing takes over.
    const deadline = when === 'now' ? 0 : Math.min(at + MAX_DELIVERY_MS, nextRun(job, at) ?? Infinity);
    const [deliveries] = await Promise.all([this.#deliverUntil(deadline, input), this.#deliverEarlier(job)]);
    return { status, reply, deliveries };
  }

  /** With no gateway, nothing else would try a daily job's message again before it expires. */
  async #deliverUntil(deadline: number, input: string): Promise<Delivery[]> {
    const ctx = this.#ctx;
    const mayYetGo = ({ status, to }: Delivery): boolean =>
      status === 'pending' && !!kindOf(to.channel, ctx.list('channels'))?.declaration.sendsAlone;
    for (let failures = 1; ; failures++) {
      const deliveries = await ctx.use('chat').deliver(input);
      if (this.#draining && deliveries.some(({ status }) => status === 'pending')) return waitForHandover();
      if (ctx.use('host').role === 'gateway' || Date.now() > deadline || !deliveries.some(mayYetGo))
        return deliveries;
      await sleep(backoffMs(failures, 250, 60_000), undefined, { signal: ctx.signal });
    }
  }

  async #deliverEarlier({ id }: CronJob): Promise<void> {
    const runs = this.#ctx.use('jobs').runs(id).slice(0, MAX_RUNS_RETRIED);
    await this.#ctx.use('chat').deliver(...runs.flatMap(({ input }) => input ?? []));
  }
}

/** The caller is cut off when this process ends, and calls again in whichever holds the home next. */
function waitForHandover(): Promise<never> {
  return new Promise(() => undefined);
}
