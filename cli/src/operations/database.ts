import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { OperationCaller } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import {
  DATABASE_NAME,
  databaseFiles,
  type DatabaseFiles,
  REPAIR_ADVICE,
  sizeOf,
} from '@claw/core/lib/database';
import { type DatabaseFault, findFaults } from '../database/check.ts';
import { recover } from '../database/recover.ts';
import { putInPlace, setAside } from '../database/replace.ts';
import { takeSnapshot } from '../database/snapshots.ts';
import { attemptFile, isSmallDatabase, keptSnapshotsMiB } from '../database/upkeep.ts';
import { lastFailure, recordFailure } from '../failures.ts';
import { takeHome } from '../home/gateway.ts';
import { startGateway } from '../home/start.ts';
import { stopGateway } from '../home/stop.ts';
import type { Profile } from '../profile.ts';
import { GatewayService } from '../service/service.ts';
import type { CommandSession } from '../command-session.ts';
import type { databaseOperations, HandlersOf } from './declarations.ts';

const SOUND = 'The database is sound.';
const AFTER_A_LOSS =
  'Nothing that was unfinished or due in the lost time is run or sent again. A pairing, grant or job that you ' +
  'changed in it may be as it was before: see `claw pair list`, `claw grant list` and `claw job list`.';

export default function operations(session: CommandSession): HandlersOf<typeof databaseOperations> {
  const files = databaseFiles(session.profile.paths.home);
  return {
    async snapshot() {
      await session.rescueDatabase();
      if (!sizeOf(files.database) && findFaults(files, 'quick').length === 0)
        return 'There is no database yet.';
      const { faults, dir } = takeSnapshot(files, keptSnapshotsMiB(session.profile));
      if (dir) rmSync(attemptFile(files), { force: true });
      if (faults.length > 0) throw new Error(`${faults.join(' ')} ${REPAIR_ADVICE}`);
      return `${SOUND} Its snapshot is in ${dir}.`;
    },
    repair: {
      run: ({ check, fresh }, caller) =>
        check ? findFaults(files, 'quick') : repair(caller, session, !!fresh),
      show(faults, { check, fresh }) {
        if (check) return faults.length > 0 ? `${describe(faults)}\n${REPAIR_ADVICE}` : SOUND;
        // A repair tells what it does as it goes, since a later step may fail.
        return faults.length > 0 || fresh ? '' : `${SOUND} Nothing was changed.`;
      },
      exitCode: (faults, { check }) => (check && faults.length > 0 ? 1 : 0),
    },
  };
}

async function repair(
  caller: OperationCaller,
  session: CommandSession,
  fresh: boolean,
): Promise<DatabaseFault[]> {
  const files = databaseFiles(session.profile.paths.home);
  await session.rescueDatabase();
  if (!isSmallDatabase(files)) caller.warn('Checking every page…');
  const faults = findFaults(files, 'thorough');
  if (fresh) await startAfresh(caller, session, faults);
  else if (faults.length === 0) rmSync(files.damaged, { force: true });
  else {
    await caller.confirm(
      `${describe(faults)}\nThis stops the gateway, recovers all that it can, and keeps the files that it replaces.`,
    );
    await withHomeLocked(caller, session, () => mend(caller, files));
  }
  return faults;
}

/** It looks again, since the gateway wrote until it stopped. */
function mend({ print, warn }: OperationCaller, files: DatabaseFiles): void {
  if (!isSmallDatabase(files)) warn('Recovering…');
  const scratch = join(files.state, 'repairing');
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch, { mode: 0o700 });
  try {
    const names = findFaults(files, 'thorough').map(({ name }) => name);
    const recovered = names.flatMap((name) => recover(files, name, scratch) ?? []);
    const aside = putInPlace(files, recovered);
    for (const { name, account } of recovered) print(`Repaired ${join(files.state, name)}. ${account}`);
    if (recovered.some(({ isWhole }) => !isWhole)) print(AFTER_A_LOSS);
    if (existsSync(aside)) print(`What it replaced is in ${aside}. Delete that once you are content.`);
    const beyondRepair = names.find((name) => !recovered.some((each) => each.name === name));
    if (beyondRepair) refuse(join(files.state, beyondRepair));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function refuse(file: string): never {
  throw new Error(
    `Nothing can be recovered of ${file}, and it has no snapshot, so it is left as it is. ` +
      'Restore a backup with `claw restore FILE`, or do without it with `claw repair --fresh`.',
  );
}

/** With a fault, it gives up only the databases that have one. */
async function startAfresh(
  caller: OperationCaller,
  session: CommandSession,
  faults: DatabaseFault[],
): Promise<void> {
  const files = databaseFiles(session.profile.paths.home);
  const names = faults.length > 0 ? faults.map(({ name }) => name) : [DATABASE_NAME];
  const effect = names.includes(DATABASE_NAME)
    ? ' claw will have no history, pairings, grants or jobs. Its config, secrets and workspaces stay.'
    : '';
  const paths = names.map((name) => join(files.state, name));
  await caller.confirm(`This stops the gateway, and sets aside ${paths.join(' and ')}.${effect}`);
  await withHomeLocked(caller, session, () => {
    const aside = setAside(files, names);
    caller.print(`claw starts afresh.${existsSync(aside) ? ` What it had is in ${aside}.` : ''}`);
  });
}

/** A gateway that ran before runs again afterwards, and so does a service, which may have been failing to start. */
async function withHomeLocked(
  caller: OperationCaller,
  session: CommandSession,
  work: () => void,
): Promise<void> {
  const { paths } = session.profile;
  const stopped = await stopGateway(session);
  const unlock = await takeHome(paths);
  try {
    work();
    forgetFailures(session.profile);
  } finally {
    unlock();
    if (stopped || new GatewayService(paths).isInstalled())
      await startGateway(session, caller.warn, stopped?.portFlag).then(caller.print, (error: unknown) =>
        caller.warn(messageOf(error)),
      );
  }
}

/** So that the next snapshot does not wait, and `claw plugin list` does not show the store as disabled. */
function forgetFailures({ paths, packages }: Profile): void {
  rmSync(attemptFile(databaseFiles(paths.home)), { force: true });
  for (const plugin of packages)
    if (lastFailure(paths, plugin)?.includes(REPAIR_ADVICE)) recordFailure(paths, plugin, undefined);
}

function describe(faults: DatabaseFault[]): string {
  return faults.map(({ problem }) => problem).join('\n');
}
