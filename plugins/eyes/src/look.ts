import type { Clock } from '@claw/core';
import { catchUp, describeTime, nextRun, parseClock } from '@claw/core/lib/schedule';
import { sourceOf } from './definition.ts';
import { download } from './download.ts';
import { lookAtFiles } from './files.ts';
import type { Place } from './place.ts';
import type { Detector, ScheduleSource, Sight, Watch } from './types.ts';
import { lookAtFeed, lookAtPage } from './web.ts';

interface Timer {
  clock: Clock;
  dueAt: number;
}

/** Looks at a detector's source. `known` is the state of its last sight, and absent for the first. */
export async function look(
  place: Place,
  { definition, reach }: Watch,
  detector: Detector,
  known?: unknown,
): Promise<Sight> {
  const source = sourceOf(definition, detector);
  if (source.type === 'file') return lookAtFiles(source, reach, known as never);
  if (source.type === 'schedule') return lookAtClock(source, known as never);
  const page = await download(source.url, reach);
  // The journal keeps what was seen.
  const text = place.redact(page.text);
  if (detector.type === 'feed.entry') return lookAtFeed(source.url, text, known as never);
  return lookAtPage(source.url, detector.selector, { ...page, text }, known as never);
}

/** However many ticks were missed, they are one event. */
function lookAtClock(source: ScheduleSource, timer?: Timer): Sight<Timer> {
  const now = Date.now();
  if (!timer) {
    const clock = parseClock(source, source.timeZone, now);
    return { state: { clock, dueAt: nextRun(clock, now)! }, events: [] };
  }
  const { clock, dueAt } = timer;
  if (now < dueAt) return { state: timer, events: [] };
  const { nextAt } = catchUp(clock, dueAt, now, Infinity);
  return {
    state: nextAt === undefined ? undefined : { clock, dueAt: nextAt },
    events: [{ type: 'schedule.due', plannedFor: describeTime(dueAt, source.timeZone) }],
  };
}
