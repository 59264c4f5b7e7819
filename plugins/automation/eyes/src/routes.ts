// A watch is one job for each pair of a detector and a handler that its routes join.
import { parseDuration } from '@claw/core/lib/schedule';
import type { Job, When } from '@claw/jobs';
import { findSource, findTarget } from './definition.ts';
import type { Watch } from './types.ts';

export const JOB_SOURCE = 'eyes';

export interface Route {
  /** `eyes:NAME`, and then `eyes:NAME:2` and so on. */
  job: string;
  detector: string;
  handler: string;
}

export function listRoutes({ definition }: Pick<Watch, 'definition'>): Route[] {
  const pairs = new Map(definition.routes.map((route) => [`${route.detector} ${route.handler}`, route]));
  return [...pairs.values()].map(({ detector, handler }, index) => ({
    job: `${JOB_SOURCE}:${definition.name}${index === 0 ? '' : `:${index + 1}`}`,
    detector,
    handler,
  }));
}

export function parseWatchName(jobId: string): string {
  return jobId.split(':')[1]!;
}

export function listJobs(watch: Omit<Watch, 'reach'>): Job[] {
  const { definition, maker } = watch;
  return listRoutes(watch).map(({ job, detector, handler }, index) => {
    const { agent, instruction } = definition.handlers.find(({ id }) => id === handler)!;
    const source = findSource(definition, detector);
    const isTimer = source.type === 'schedule';
    const background = `The event is schedule.due: a clock of the watch "${definition.name}" has ticked.`;
    return {
      id: job,
      agent,
      title: `the watch "${definition.name}"`,
      when: describeWhen(watch, detector),
      firstDueAt: watch.timers?.[detector]?.dueAt,
      timeZone: isTimer ? source.timeZone : undefined,
      // However late it is, missed ticks become one.
      graceMs: isTimer ? Number.MAX_SAFE_INTEGER : undefined,
      run: { action: 'turn', text: instruction, background: isTimer ? background : undefined },
      to: watch.quiet ? undefined : { owner: true },
      rights: { origin: 'external', limits: maker?.limits },
      runsIn: { name: `eyes/${definition.name}-${watch.id}${index === 0 ? '' : `-${index + 1}`}` },
      paused: watch.paused !== undefined,
    };
  });
}

/** A timer that has run out leaves its job with no clock. */
function describeWhen(watch: Omit<Watch, 'reach'>, detector: string): When {
  const target = findTarget(watch.definition, detector);
  if (target) return { ...target, everyMs: parseDuration(findSource(watch.definition, detector).every!) };
  const clock = watch.timers?.[detector]?.clock;
  return clock && 'cron' in clock ? { trigger: 'clock', cron: clock.cron } : { trigger: 'clock', ...clock };
}
