// The second driver of the watches' jobs. While no gateway runs, it looks and records, and does nothing else.
import { once } from 'node:events';
import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Host } from '@claw/core';
import { tryLock } from '@claw/core/lib/system';
import { parseDuration } from '@claw/core/lib/schedule';
import {
  DAEMON_LOCK,
  DATABASE_FILE,
  GATEWAY_LOCK,
  isLocked,
  LOCK_WAIT_MS,
  PID_FILE,
  spawnClaw,
} from './daemon-control.ts';
import { findSource } from './definition.ts';
import { lookAndRecord } from './look.ts';
import { type Baseline, WatchDatabase } from './watch-database.ts';

const POLL_MS = 500;

/** Runs until there is nothing to watch, or the plugin is disabled. Returns at once if another daemon runs. */
export async function runDaemon(host: Host, dataDir: string): Promise<void> {
  const file = join(dataDir, DATABASE_FILE);
  if (!existsSync(file)) return;
  const database = new WatchDatabase(file);
  const { ino } = statSync(file);
  const nextLooks = new Map<number, number>();
  let enabled = true;
  let configStamp = readConfigStamp(host);

  function hasWork(): boolean {
    // A home that is deleted or replaced takes its daemon with it.
    const isSameHome = statSync(file, { throwIfNoEntry: false })?.ino === ino;
    return enabled && isSameHome && database.baselines().length > 0;
  }

  async function lookIfDue({ id, watch: watchId, detector }: Omit<Baseline, 'state'>): Promise<void> {
    const watch = performance.now() >= (nextLooks.get(id) ?? 0) && database.watch('id', watchId);
    if (!watch) return;
    nextLooks.set(id, Infinity);
    // The problem of a look that fails is recorded, and `claw eyes list` shows it.
    if (!isLocked(join(dataDir, GATEWAY_LOCK)))
      await lookAndRecord(host, database, watch, detector).catch(() => undefined);
    nextLooks.set(id, performance.now() + parseDuration(findSource(watch.definition, detector).every!));
  }

  /** Only a new process reads the config afresh. A listing fails if this plugin is disabled, and reviews the grants. */
  async function followConfig(): Promise<void> {
    const stamp = readConfigStamp(host);
    if (stamp === configStamp) return;
    configStamp = stamp;
    const [code] = await once(spawnClaw(host, 'eyes', 'list'), 'exit');
    enabled = code === 0;
  }

  // Whoever starts a watch while this daemon is leaving finds the lock taken, so it checks again without it.
  while (hasWork()) {
    const unlock = tryLock(join(dataDir, DAEMON_LOCK), LOCK_WAIT_MS);
    if (!unlock) return;
    writeFileSync(join(dataDir, PID_FILE), String(process.pid));
    while (hasWork()) {
      for (const baseline of database.baselines()) void lookIfDue(baseline);
      await sleep(POLL_MS);
      await followConfig();
    }
    rmSync(join(dataDir, PID_FILE), { force: true });
    unlock();
  }
}

function readConfigStamp({ configFile }: Host): number | undefined {
  return statSync(configFile, { throwIfNoEntry: false })?.ctimeMs;
}
