import { addActions } from './actions.ts';
import type { JobsContext } from './context.ts';
import { forgoPassed } from './due.ts';
import { importEarlierFormats } from './earlier-formats.ts';
import { Failures } from './failures.ts';
import { migrate, TABLES_OWNER } from './migrations.ts';
import type { JobsParts } from './parts.ts';
import { Pins } from './pins.ts';
import { renameAgent } from './rename.ts';
import { RunLog } from './run-log.ts';
import { runAction } from './runner.ts';
import { Runs } from './runs.ts';
import { createService } from './service.ts';
import { followClockBack } from './set-back.ts';
import { JobTable } from './table.ts';
import { WakeUps } from './wake-ups.ts';

export default function start(ctx: JobsContext): void {
  const store = ctx.use('store');
  migrate(store);
  const log = new RunLog(store);
  const table = new JobTable(store, log);
  const failures = new Failures(ctx);
  const runs = new Runs(ctx, table, log, failures);
  const parts: JobsParts = { ctx, table, log, runs, failures, pins: new Pins(ctx) };
  const wakeUps = new WakeUps(parts);
  const jobs = createService(parts, wakeUps);
  ctx.provide('jobs', jobs);

  importEarlierFormats(parts);
  // A run may have ended while this plugin was turned off.
  for (const input of log.open()) runs.settle(ctx.use('inbox').receipt(input));
  store.transaction(() => followClockBack(parts, Date.now()));
  store.onRestore(TABLES_OWNER, () => forgoPassed(parts, Date.now()));

  ctx.add('triggers', 'clock', {});
  addActions(parts, jobs);
  ctx.add('taskRunners', 'job', (turn, input) => runAction(parts, turn, input));
  ctx.add('listeners', 'job-runs', (receipt) => runs.settle(receipt));
  ctx.on('refused', (refusal) => runs.noteRefusal(refusal));
  ctx.add('agentRenames', 'jobs', (rename) => renameAgent(parts, rename));
  ctx.add('checks', 'jobs', async () => (await import('./findings.ts')).findProblems(ctx, jobs));
  ctx.add('daemons', 'jobs', async () => {
    await jobs.refresh();
    await wakeUps.start();
  });
}
