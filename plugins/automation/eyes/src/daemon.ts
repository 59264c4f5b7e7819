import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { backoffMs, messageOf, oneLine } from '@claw/core/lib';
import { parseDuration } from '@claw/core/lib/schedule';
import { sourceOf } from './definition.ts';
import { type Cursor, Journal } from './journal.ts';
import { look } from './look.ts';
import type { Place } from './place.ts';
import type { Watch } from './types.ts';

const TICK_MS = 500;
const CLOCK_MS = 1000;
/** Others take the lock for a moment, to see whether it is free. */
const LOCK_TRIES = 5;
/** A watch with this many undelivered events waits. Its cursors stay, so it then sees all that has changed. */
const MAX_WAITING = 10_000;
const MAX_BACKOFF_MS = 60_000;

/** Looks until there is nothing to watch, or the plugin is disabled. Returns at once if another daemon runs. */
export async function runDaemon(place: Place): Promise<void> {
  if (!existsSync(place.journal)) return;
  const journal = new Journal(place.journal);
  const { ino } = statSync(place.journal);
  let enabled = true;
  let configStamp = place.configStamp();
  // A home that is deleted or replaced takes its daemon with it.
  const hasWork = (): boolean =>
    enabled &&
    statSync(place.journal, { throwIfNoEntry: false })?.ino === ino &&
    journal.cursors().length > 0;

  // Whoever starts a watch while this daemon is leaving finds the lock taken, so it checks again without it.
  while (hasWork()) {
    const unlock = await takeLock(place);
    if (!unlock) return;
    writeFileSync(place.pidFile, String(process.pid));
    const nextLooks = new Map<number, number>();
    for (; hasWork(); await sleep(TICK_MS)) {
      for (const cursor of journal.cursors()) {
        if (performance.now() < (nextLooks.get(cursor.id) ?? 0)) continue;
        nextLooks.set(cursor.id, Infinity);
        void follow(cursor, journal, place).then((waitMs) =>
          nextLooks.set(cursor.id, performance.now() + waitMs),
        );
      }
      // Only a new process reads the config afresh. A second daemon leaves at once, and fails if it is disabled.
      const stamp = place.configStamp();
      if (stamp !== configStamp) enabled = await place.succeeds('eyes', 'daemon');
      configStamp = stamp;
    }
    rmSync(place.pidFile, { force: true });
    unlock();
  }
}

async function takeLock(place: Place): Promise<(() => void) | undefined> {
  for (let tries = 0; tries < LOCK_TRIES; tries++, await sleep(20)) {
    const unlock = place.lock();
    if (unlock) return unlock;
  }
  return undefined;
}

/** Looks once, commits what it sees, and returns how long to wait. */
async function follow(cursor: Cursor, journal: Journal, place: Place): Promise<number> {
  let watch = journal.watch(cursor.watch);
  if (!watch) return Infinity;
  const { definition } = watch;
  const detector = definition.detectors.find(({ id }) => id === cursor.detector)!;
  const source = sourceOf(definition, detector);
  const everyMs = source.type === 'schedule' ? CLOCK_MS : parseDuration(source.every);
  try {
    if (journal.waiting(watch.id) >= MAX_WAITING) return everyMs;
    if (watch.maker && source.type === 'http') watch = await reviewed(watch, journal, place);
    const known = journal.state(cursor.id);
    if (!watch || known === undefined) return Infinity;

    const sight = await look(place, watch, detector, known);
    if (cursor.failures === 0 && !cursor.stale && isDeepStrictEqual(sight.state, known)) return everyMs;
    const observedAt = new Date().toISOString();
    const events = sight.events.map((event) => ({ ...event, detector: detector.id, observedAt }));
    journal.advance(cursor, { ...sight, events }, ({ type }) => {
      const routes = definition.routes.filter(
        (route) => route.detector === detector.id && (route.events?.includes(type) ?? true),
      );
      return [...new Set(routes.map(({ handler }) => handler))];
    });
    return everyMs;
  } catch (error) {
    journal.fail(cursor.id, oneLine(messageOf(error), 300));
    return backoffMs(cursor.failures + 1, everyMs, Math.max(everyMs, MAX_BACKOFF_MS));
  }
}

/**
 * Only the holder of the home knows the grants, and a listing brings every watch up to date with them. It
 * runs in a process of its own, since without a gateway it holds the home, which the daemon must never keep.
 */
async function reviewed({ id }: Watch, journal: Journal, place: Place): Promise<Watch | undefined> {
  if (!(await place.succeeds('eyes', 'list')))
    throw new Error("The agent's grants could not be checked. `claw eyes list` says why.");
  return journal.watch(id);
}
