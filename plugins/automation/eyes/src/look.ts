import type { Clock } from '@claw/core';
import {
  catchUp,
  describeTime,
  doubtMs,
  nextRun,
  parseClock,
  rewind,
  SET_BACK_MS,
  skipRun,
} from '@claw/core/lib/schedule';
import { sourceOf } from './definition.ts';
import { download } from './download.ts';
import { lookAtFiles } from './files.ts';
import type { Place } from './place.ts';
import type { Detector, ScheduleSource, Sight, Watch } from './types.ts';
import { lookAtFeed, lookAtPage } from './web.ts';

interface Timer {
  clock: Clock;
  dueAt: number;
  /** What the machine's clock showed when this was stored. */
  setAt?: number;
  /** When the last tick was due, or else when the watch began. */
  ranFor?: number;
  /** A single tick that is far too late waits until then, in case the machine's clock is wrong. */
  notBefore?: number;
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
    return { state: { clock, dueAt: nextRun(clock, now)!, setAt: now, ranFor: now }, events: [] };
  }
  const { clock, ranFor, notBefore = 0, setAt = timer.dueAt } = timer;
  if (setAt > now + SET_BACK_MS)
    return { state: { clock, dueAt: rewind(clock, timer.dueAt, now), setAt: now, ranFor }, events: [] };

  const dueAt = skipRun(clock, timer.dueAt, now, ranFor) ?? Infinity;
  if (now < Math.max(dueAt, notBefore)) return { state: timer, events: [] };
  const waitMs = 'at' in clock && !notBefore ? doubtMs(now - dueAt) : 0;
  if (waitMs > 0) return { state: { ...timer, setAt: now, notBefore: now + waitMs }, events: [] };

  const { nextAt } = catchUp(clock, dueAt, now, Infinity);
  return {
    state: nextAt === undefined ? undefined : { clock, dueAt: nextAt, setAt: now, ranFor: dueAt },
    events: [{ type: 'schedule.due', plannedFor: describeTime(dueAt, source.timeZone) }],
  };
}
