// What the holder of the home does for the database by itself. With nothing due, that is a look at a few small files.
import { spawn } from 'node:child_process';
import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Kernel } from '@claw/core/kernel';
import { DAY_MS, messageOf, readText } from '@claw/core/lib';
import {
  bytesIn,
  databaseFiles,
  type DatabaseFiles,
  expectedCommits,
  faultAtOpening,
  refusalFor,
  REPAIR_ADVICE,
  sizeOf,
  snapshotsOf,
} from '@claw/core/lib/database';
import { KEPT_SNAPSHOTS_MIB } from '../config/schema.ts';
import { CLAW_COMMAND } from '../install.ts';
import { configArguments } from '../paths.ts';
import type { Profile } from '../profile.ts';
import { takeSnapshot } from './snapshots.ts';

/** Up to this, a check and a copy take a few hundredths of a second. Past it, another process does them. */
const SMALL_BYTES = 2 * 2 ** 20;
const MIN_INTERVAL_MS = 10 * 60_000;
/** The interval grows with the database, so that snapshots write about 10 MiB an hour at most. */
const INTERVAL_MS_PER_BYTE = 3_600_000 / (10 * 2 ** 20);
/** A few turns. */
const FEW_COMMITS = 20;

export function isSmallDatabase({ state }: DatabaseFiles): boolean {
  return bytesIn(state) <= SMALL_BYTES;
}

export function keptSnapshotsMiB({ values: { keptSnapshotsMiB: given } }: Profile): number {
  return typeof given === 'number' && given >= 0 ? given : KEPT_SNAPSHOTS_MIB;
}

/** The file that exists from the start of a snapshot until one succeeds. */
export function attemptFile({ snapshots }: DatabaseFiles): string {
  return join(snapshots, 'attempt');
}

export async function snapshotIfDue(profile: Profile, kernel: Kernel): Promise<void> {
  const { paths } = profile;
  const files = databaseFiles(paths.home);
  if (keptSnapshotsMiB(profile) === 0 || !isDue(files)) return;
  // Files that were deleted a moment ago must not pass for damage.
  const rescue = await kernel.load('methods', 'store.rescue').catch(() => undefined);
  if (!rescue) return;
  await rescue({} as never, { emit: () => undefined, signal: new AbortController().signal });
  mkdirSync(files.snapshots, { recursive: true, mode: 0o700 });
  writeFileSync(attemptFile(files), '');

  if (isSmallDatabase(files)) {
    if (takeSnapshot(files, keptSnapshotsMiB(profile)).dir) rmSync(attemptFile(files));
    return;
  }
  const [node, claw] = CLAW_COMMAND;
  const env = { ...process.env, CLAW_HOME: paths.home };
  const options = { cwd: paths.home, env, detached: true, stdio: 'ignore' } as const;
  // One that cannot start is tried again, as any that fails.
  spawn(node, [claw, 'snapshot', ...configArguments(paths)], options)
    .on('error', () => undefined)
    .unref();
}

/** What to say of damage that a statement or a check has found, until it is repaired. */
export function knownDamage(home: string): string | undefined {
  const fault = readText(databaseFiles(home).damaged);
  return fault && `${fault} ${REPAIR_ADVICE}`;
}

/** A refusal of the store's reaches the user through each plugin that needs it, and reads better without them. */
export function explainError(error: unknown, home: string): string {
  const message = messageOf(error);
  const fault = message.includes(REPAIR_ADVICE) && faultAtOpening(databaseFiles(home));
  return fault ? refusalFor(fault) : message;
}

/** Returns what tells the owner of known damage, once a day. */
export function damageReporter(home: string, kernel: Kernel): () => Promise<void> {
  let toldOn: string | undefined;
  return async () => {
    const [damage, today] = [knownDamage(home), new Date().toDateString()];
    if (!damage || toldOn === today) return;
    toldOn = today;
    await (await kernel.find('host'))!.notifyOwner(`damaged:${today}`, `⚠️ ${damage}`);
  };
}

function isDue(files: DatabaseFiles): boolean {
  const [newest] = snapshotsOf(files);
  const commits = expectedCommits(files);
  const bytes = sizeOf(files.database);
  if (!bytes || commits <= (newest?.commits ?? 0)) return false;

  const attemptedAt = statSync(attemptFile(files), { throwIfNoEntry: false })?.mtimeMs;
  const intervalMs = Math.min(Math.max(bytes * INTERVAL_MS_PER_BYTE, MIN_INTERVAL_MS), DAY_MS);
  // A date in the future comes from a wrong clock.
  const isLongAgo = (at: number): boolean => Math.abs(Date.now() - at) >= intervalMs;
  if (attemptedAt !== undefined) return isLongAgo(attemptedAt);
  // In a young home, a few minutes are much of all that there is.
  const hasDoubled = !newest || (bytes <= SMALL_BYTES && commits >= 2 * newest.commits + FEW_COMMITS);
  return hasDoubled || isLongAgo(newest.madeAt);
}
