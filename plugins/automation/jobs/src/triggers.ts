// Asking a job's trigger whether there is anything to do.
import { isDeepStrictEqual } from 'node:util';
import type { Rights } from '@claw/core';
import { messageOf, MINUTE_MS, unlessAborted } from '@claw/core/lib';
import { catchUp, clockOf } from '@claw/core/lib/schedule';
import type { CheckResult, Job } from './contract.ts';
import type { JobsContext } from './context.ts';
import type { Entry } from './entry.ts';
import { conversationOfRuns, inputFor } from './input.ts';
import type { JobsParts } from './parts.ts';

/** @limit How long a trigger may take to look once. */
const MAX_CHECK_MS = 2 * MINUTE_MS;
/** A check that fails is made again this soon, however seldom the job's clock strikes. */
const RECHECK_MS = 15 * MINUTE_MS;

export async function rightsOf(ctx: JobsContext, job: Job): Promise<Rights | undefined> {
  if (!job.rights?.limits) return undefined;
  const input = { ...inputFor(ctx, job, { dueAt: Date.now() }), id: job.id };
  const conversation = conversationOfRuns(ctx, job);
  return ctx.use('policy').rights({ conversation, inputs: [input], origin: input.origin });
}

export async function check(ctx: JobsContext, job: Job, state?: unknown): Promise<CheckResult> {
  const trigger = await ctx.load('triggers', job.when.trigger);
  if (!trigger.check) throw new Error(`The ${job.when.trigger} trigger takes no clock.`);
  const signal = AbortSignal.any([ctx.signal, AbortSignal.timeout(MAX_CHECK_MS)]);
  const request = { job, state, signal, rights: await rightsOf(ctx, job) };
  return unlessAborted(signal, Promise.resolve(trigger.check(triggerSettings(job), request)));
}

/**
 * Checks a job whose time has come, and stores what follows in one commit. A check that finds nothing stores nothing, so that
 * an idle home stays unchanged, and its next time is returned instead.
 */
export async function checkDue(parts: JobsParts, { job, dueAt }: Entry): Promise<number | void> {
  const { ctx, table } = parts;
  const known = table.state(job.id);
  const outcome = await check(ctx, job, known).catch((error: unknown) => messageOf(error));
  if (ctx.signal.aborted) return;

  const entry = table.get(job.id);
  const isUnchanged = entry && entry.dueAt === dueAt && isDeepStrictEqual(entry.job.when, job.when);
  if (!isUnchanged || entry.job.paused) return;
  const now = Date.now();
  const { nextAt } = catchUp(clockOf(job)!, dueAt!, Math.max(now, dueAt!), Infinity);
  if (typeof outcome === 'string') {
    const recheckAt = nextAt && Math.min(nextAt, now + RECHECK_MS);
    return ctx.use('store').transaction(() => reportProblem(parts, { ...entry, dueAt: recheckAt }, outcome));
  }

  const { fire, state = known } = outcome;
  const isUneventful = !fire && isDeepStrictEqual(state, known) && !isFailingToLook(parts, entry);
  if (isUneventful && nextAt) return outcome.nextAt ?? nextAt;
  ctx.use('store').transaction(() => applyCheck(parts, { ...entry, dueAt: nextAt }, outcome));
}

export function applyCheck(parts: JobsParts, given: Entry, result: CheckResult): void {
  const { table, runs, failures } = parts;
  const { fire, state, nextAt = given.dueAt } = result;
  const entry = { ...(isFailingToLook(parts, given) ? failures.recovered(given) : given), dueAt: nextAt };
  if (state !== undefined) table.setState(entry.job.id, state);
  if (!fire || runs.hasRun(fire)) return table.put(entry);
  const firing = { external: fire.event !== undefined, ...fire };
  runs.attempt(entry, { dueAt: Date.now(), attempt: 1, firing, input: firing.id });
}

/** Whether the last thing to go wrong was its trigger, as opposed to its action. */
function isFailingToLook({ log }: JobsParts, { job, failures }: Entry): boolean {
  const [last] = failures > 0 ? log.of(job.id) : [];
  return !!last?.problem && last.attempt === undefined;
}

function reportProblem({ ctx, table, log, failures }: JobsParts, entry: Entry, given: string): void {
  const problem = ctx.use('host').redact(given);
  const run = { job: entry.job.id, dueAt: Date.now(), problem };
  log.add(run);
  table.put(failures.checkFailed(entry, run, problem));
}

export function triggerSettings({ when }: Job): Record<string, unknown> {
  const { trigger: _trigger, at: _at, everyMs: _everyMs, cron: _cron, ...settings } = when;
  return settings;
}
