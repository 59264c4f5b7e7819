import { mkdirSync } from 'node:fs';
import type { Context, Finding } from '@claw/core';
import { DISK_FULL, isDiskFull, messageOf } from '@claw/core/lib';
import {
  isDamage,
  databaseFiles,
  type DatabaseFiles,
  describeDamage,
  faultAtOpening,
  markDamaged,
  refusalFor,
} from '@claw/core/lib/database';
import type manifest from './manifest.ts';
import { removeOldCopies } from './migration-copies.ts';
import { SqliteStore, type StoreFailureHandlers } from './store.ts';

/** How soon it notices that its files are gone. */
const RESCUE_INTERVAL_MS = 2000;

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  if (host.role === 'terminal') throw new Error('only the process that holds the home may open the store');

  const files = databaseFiles(host.home);
  mkdirSync(files.state, { recursive: true, mode: 0o700 });
  const store = open(host.home, files, {
    damaged: (fault) => markDamaged(files, fault),
    effectFailed: (error) => ctx.log.error(`Work that follows a commit failed: ${messageOf(error)}`),
  });
  ctx.defer(() => store.close());
  store.settleIn(host.home);
  removeOldCopies(files);

  let finding: Finding | undefined;
  async function rescue(): Promise<void> {
    const outcome = tryRescue(store, files);
    if (!outcome || outcome.problem === finding?.problem) return;
    finding = outcome;
    await host.notifyOwner(`store:${Date.now()}`, `⚠️ ${outcome.problem} ${outcome.fix}`);
  }
  const timer = setInterval(() => ctx.spawn('rescue', rescue), RESCUE_INTERVAL_MS).unref();
  ctx.defer(() => clearInterval(timer));
  ctx.on('draining', rescue);
  ctx.add('methods', 'store.rescue', rescue);
  ctx.add('checks', 'store', () => rescue().then(() => (finding ? [finding] : [])));
  ctx.provide('store', store);
}

function open(home: string, files: DatabaseFiles, failureHandlers: StoreFailureHandlers): SqliteStore {
  let fault: string | undefined;
  try {
    fault = faultAtOpening(files);
    if (!fault) return new SqliteStore(home, files, failureHandlers);
  } catch (error) {
    if (isDiskFull(error)) throw new Error(DISK_FULL, { cause: error });
    if (!isDamage(error)) throw new Error(`${files.database}: ${messageOf(error)}`, { cause: error });
    fault = describeDamage(files.database, messageOf(error));
  }
  throw new Error(refusalFor(fault));
}

/** Returns what the owner should know, if the files were gone. */
function tryRescue(store: SqliteStore, { database }: DatabaseFiles): Finding | undefined {
  const gone = `The database ${database} was deleted or replaced while claw was using it.`;
  try {
    const rescued = store.rescue();
    if (!rescued) return undefined;
    const kept = rescued.aside ? ` The file that was in its place is now ${rescued.aside}.` : '';
    return {
      problem: `${gone} claw wrote it back on ${new Date().toLocaleString()}, and nothing is lost.${kept}`,
      fix: 'Find out what did that. `claw gateway restart` clears this, and `claw repair --fresh` starts with an empty one.',
    };
  } catch (error) {
    const problem = `${gone} It could not be written back: ${messageOf(error)}`;
    return { problem, fix: 'claw keeps trying for as long as it runs.' };
  }
}
