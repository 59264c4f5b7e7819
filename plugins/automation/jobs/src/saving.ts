// Adding and changing jobs, by hand and from their sources. Call each function that writes in a transaction.
import { isDeepStrictEqual } from 'node:util';
import type { Contribution, Schema } from '@claw/core';
import { clockOf } from '@claw/core/lib/schedule';
import type { Job } from './contract.ts';
import type { JobsContext } from './context.ts';
import { type Entry, freshEntry } from './entry.ts';
import { conversationOfRuns } from './input.ts';
import type { JobsParts } from './parts.ts';
import { triggerSettings } from './triggers.ts';

/** Throws if the job can never run. */
export function validate(ctx: JobsContext, job: Job): void {
  const { action, ...settings } = job.run;
  const clock = clockOf(job);
  if (job.when.trigger === 'clock' && !clock) throw new Error('Give exactly one of at, every and cron.');
  validateSettings(ctx, 'trigger', ctx.list('triggers'), job.when.trigger, triggerSettings(job));
  validateSettings(ctx, 'action', ctx.list('actions'), action, settings);
  conversationOfRuns(ctx, job);
}

function validateSettings(
  ctx: JobsContext,
  noun: string,
  contributions: Contribution<{ settings?: Schema }>[],
  name: string,
  settings: object,
): void {
  const found = contributions.find((each) => each.name === name);
  if (!found) throw new Error(`No enabled plugin has the ${noun} "${name}".`);
  const { settings: schema } = found.declaration;
  const problems = schema ? ctx.use('host').validate(schema, structuredClone(settings)) : [];
  if (problems.length > 0)
    throw new Error(`The settings of the ${name} ${noun} are wrong: ${problems.join('; ')}`);
}

/** A job keeps its place on an unchanged clock, unless it was paused. Returns the entry that is stored. */
export function storeJob({ table }: JobsParts, given: Job, earlier = table.get(given.id)): Entry {
  const { firstDueAt, ...job } = given;
  const now = Date.now();
  const entry = freshEntry(job, now);
  if (earlier) {
    const wasIdle = earlier.job.paused || earlier.orphaned;
    const keepsPlace = !wasIdle && isDeepStrictEqual(clockOf(earlier.job), clockOf(job));
    const { lastByClock, told, refusals } = earlier;
    Object.assign(entry, keepsPlace ? { ...earlier, job } : { lastByClock, told, refusals });
    // What the owner was told to grant was for the task that the job had then.
    if (!isDeepStrictEqual(earlier.job.run, job.run)) entry.refusals = undefined;
  } else if (firstDueAt !== undefined) {
    Object.assign(entry, { dueAt: firstDueAt, ranFor: undefined });
  }

  const seesTheSame = earlier && !earlier.job.paused && isDeepStrictEqual(watched(earlier.job), watched(job));
  if (!seesTheSame && table.state(job.id) !== undefined) {
    // Its trigger needs something new to compare with, and should not wait a whole period for it.
    table.setState(job.id, undefined);
    if (job.when.at === undefined && job.when.trigger !== 'clock') entry.dueAt &&= now;
  }
  table.put(entry);
  return entry;
}

export function sync(parts: JobsParts, source: string, jobs: Job[]): void {
  const { table } = parts;
  const stale = new Map(table.ofSource(source).map((entry) => [entry.job.id, entry]));
  for (const given of jobs) {
    const earlier = stale.get(given.id) ?? table.get(given.id);
    stale.delete(given.id);
    const job = asStored({ ...given, source, paused: given.paused ?? earlier?.job.paused });
    const isUpToDate =
      earlier &&
      !earlier.orphaned &&
      isDeepStrictEqual(earlier.job, asStored({ ...job, firstDueAt: undefined }));
    if (!isUpToDate) storeJob(parts, job, earlier);
  }
  for (const id of stale.keys()) table.remove(id);
}

/** With no undefined values, so that it compares equal to what the store gives back. */
export function asStored(job: Job): Job {
  return JSON.parse(JSON.stringify(job));
}

function watched(job: Job): unknown {
  return [job.when.trigger, triggerSettings(job)];
}
