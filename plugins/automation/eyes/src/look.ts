import type { Host } from '@claw/core';
import { messageOf, oneLine } from '@claw/core/lib';
import { findTarget } from './definition.ts';
import { lookAtFiles } from './files.ts';
import type { LookResult, Reach, Target, Watch } from './types.ts';
import type { WatchDatabase } from './watch-database.ts';

/** @limit The undelivered events of one watch. It then stops looking, and later sees all that has changed. */
const MAX_WAITING_EVENTS = 10_000;

/** `known` is the state that the last look returned, and absent for the first. */
export async function look(host: Host, target: Target, reach: Reach, known?: unknown): Promise<LookResult> {
  if (target.trigger === 'file') return lookAtFiles(target, reach, known as never);
  const { download } = await import('./download.ts');
  const { lookAtFeed, lookAtPage } = await import('./web.ts');
  const page = await download(target.url, reach);
  // What is seen is stored.
  const text = host.redact(page.text);
  if (target.trigger === 'feed') return lookAtFeed(target.url, text, known as never);
  return lookAtPage(target, { ...page, text }, known as never);
}

/** Looks for one of a watch's detectors, and records the events, or else the problem that it then throws. */
export async function lookAndRecord(
  host: Host,
  database: WatchDatabase,
  watch: Watch,
  detector: string,
): Promise<void> {
  const baseline = database.baseline(watch.id, detector);
  if (!baseline || database.countWaiting(watch.id) >= MAX_WAITING_EVENTS) return;
  try {
    const target = findTarget(watch.definition, detector)!;
    database.advance(watch, baseline, await look(host, target, watch.reach, JSON.parse(baseline.state)));
  } catch (error) {
    database.recordProblem(baseline, oneLine(messageOf(error), 300));
    throw error;
  }
}
