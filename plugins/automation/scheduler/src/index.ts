import type { Context, Job, Receipt } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { nextRun } from '@claw/core/lib/schedule';
import type manifest from './manifest.ts';
import { Runs } from './runs.ts';
import { followClockBack } from './set-back.ts';
import { nextAt, Tables } from './tables.ts';

/** Timers stand still while the machine sleeps, so the wall clock is read at least this often. */
const MAX_SLEEP_MS = 60_000;
const RETRY_MS = 5000;
/** So many jobs share a commit, and other work gets its turn before the next. */
const BATCH = 50;

export default function start(ctx: Context<typeof manifest>): void {
  const store = ctx.use('store');
  const inbox = ctx.use('inbox');
  const outbox = ctx.use('outbox');
  const tables = new Tables(store);
  const runs = new Runs(ctx, tables);
  let ticking = false;
  let failing = false;
  let timer: NodeJS.Timeout | undefined;

  /** One timer serves every job, and without a job there is none. A spent job waits for the clock to go back. */
  function setTimer(): void {
    clearTimeout(timer);
    const at = ticking ? (tables.firstWake() ?? (tables.hasSpent() ? Infinity : undefined)) : undefined;
    if (at !== undefined) timer = setTimeout(tick, Math.min(Math.max(at - Date.now(), 0), MAX_SLEEP_MS));
  }

  function change<Result>(work: () => Result): Result {
    return store.transaction(() => {
      store.afterCommit(setTimer);
      return work();
    });
  }

  function tick(): void {
    try {
      const now = Date.now();
      change(() => {
        followClockBack(tables, outbox, now);
        for (const entry of tables.due(now, BATCH)) runs.fire(entry, now);
        tables.dropLongSpent(now);
      });
      failing = false;
    } catch (error) {
      if (!failing) ctx.log.error(`Jobs are due and could not be started: ${messageOf(error)}`);
      failing = true;
      timer = setTimeout(tick, RETRY_MS);
    }
  }

  function settle(receipt: Receipt | undefined): void {
    const entry = receipt?.reply !== undefined && tables.runningAs(receipt.input.id);
    if (entry) change(() => runs.end(entry, receipt));
  }

  /** Saving a job again leaves its place on an unchanged clock, unless it was paused. */
  function save(job: Job): void {
    const earlier = tables.get(job.id);
    const { clock } = job;
    if (earlier && !earlier.job.paused && JSON.stringify(earlier.job.clock) === JSON.stringify(clock))
      return tables.put({ ...earlier, job });
    const now = Date.now();
    const place = 'at' in clock ? { dueAt: clock.at } : { dueAt: nextRun(clock, now), ranFor: now };
    tables.put({ job, ...place, madeAt: now, failures: 0, running: earlier?.running });
  }

  function run(id: string): string {
    const entry = tables.get(id);
    if (!entry) throw new Error(`There is no job ${id}.`);
    if (entry.running) throw new Error(`Job ${id} is running already, or was when the gateway stopped.`);
    return runs.begin(entry);
  }

  function stop(): void {
    ticking = false;
    clearTimeout(timer);
  }

  ctx.provide('scheduler', {
    save: (job) => change(() => save(job)),
    remove: (id) => change(() => tables.remove(id)),
    run: (id) => change(() => run(id)),
    list: () => tables.all().map((entry) => ({ ...entry.job, nextAt: nextAt(entry) })),
    runs: (id) =>
      tables
        .runs(id)
        .map((each) => ({ ...each, status: each.input ? inbox.receipt(each.input)!.status : 'missed' })),
  });

  ctx.add('listeners', 'job-runs', settle);
  // A run may have ended while this plugin was turned off.
  for (const { running } of tables.running()) settle(inbox.receipt(running!.input));

  change(() => followClockBack(tables, outbox, Date.now()));

  store.onRestore('scheduler', () => {
    const now = Date.now();
    for (const entry of tables.all()) {
      if (!entry.job.paused && (entry.retryOf ?? entry.dueAt ?? Infinity) <= now) runs.forgo(entry, now);
    }
  });

  ctx.add('daemons', 'scheduler', () => {
    ticking = true;
    setTimer();
  });
  ctx.on('draining', stop);
  ctx.defer(stop);
}
