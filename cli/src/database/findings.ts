import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import type { Finding } from '@claw/core';
import { readText } from '@claw/core/lib';
import { databaseFiles, sizeOf } from '@claw/core/lib/database';
import { CLAW_COMMAND } from '../install.ts';
import { configArguments, type Paths } from '../paths.ts';
import type { Profile } from '../profile.ts';
import { type DatabaseFault, findFaults } from './check.ts';
import { freeMiB, hasRoomForSnapshot, MIN_FREE_MIB } from './snapshots.ts';
import { attemptFile, isSmallDatabase, keptSnapshotsMiB } from './upkeep.ts';

const MAX_SNAPSHOT_MS = 5 * 60_000;

/** The doctor's check of the databases. */
export async function checkDatabases(profile: Profile): Promise<Finding[]> {
  const { paths } = profile;
  const files = databaseFiles(paths.home);
  const faults = isSmallDatabase(files) ? findFaults(files, 'quick') : await findFaultsApart(paths);
  const problem = faults.map((fault) => fault.problem).join(' ') || readText(files.damaged);
  if (problem) return [{ problem, fix: 'Run: claw repair' }];

  // The host's check reports a disk that is nearly full.
  if (keptSnapshotsMiB(profile) === 0 || !sizeOf(files.database) || freeMiB(paths.home) < MIN_FREE_MIB)
    return [];
  if (!hasRoomForSnapshot(files)) {
    const fix = 'Make room. To do without snapshots, run: claw config set keptSnapshotsMiB 0';
    return [{ problem: `The disk has no room for a snapshot of ${files.database}, so none is taken.`, fix }];
  }
  const attemptedAt = statSync(attemptFile(files), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  if (Date.now() - attemptedAt < MAX_SNAPSHOT_MS) return [];
  return [{ problem: `The last snapshot of ${files.database} was not finished.`, fix: 'Run: claw snapshot' }];
}

/** In a process of its own, so that the gateway goes on answering. */
function findFaultsApart(paths: Paths): Promise<DatabaseFault[]> {
  const [node, claw] = CLAW_COMMAND;
  const args = [claw, 'repair', '--check', '--json', ...configArguments(paths)];
  return new Promise((resolve, reject) =>
    execFile(node, args, { env: { ...process.env, CLAW_HOME: paths.home } }, (_, stdout, stderr) =>
      stdout ? resolve(Promise.try(() => JSON.parse(stdout))) : reject(new Error(stderr.trim())),
    ),
  );
}
