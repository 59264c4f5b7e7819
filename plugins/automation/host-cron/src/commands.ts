import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { CliRun } from '@claw/core';
import { listing, plural, replaceFile } from '@claw/core/lib';
import { tryLock } from '@claw/core/lib/system';
import { describeTime, nextRun } from '@claw/core/lib/schedule';
import { checkDaemon, linesWith, readCrontab, reconcile, writeCrontab } from './crontab.ts';
import type { Fired, Firing } from './firing.ts';
import type { Ctx } from './jobs.ts';
import { launcherFile, launcherText, markerOf, withLines } from './launcher.ts';
import type { Plan } from './plan.ts';

type Run = CliRun<{ dryRun?: boolean; json?: boolean; ifDue?: boolean }>;

const LOCK_WAIT_MS = 30_000;

/** These run in the user's own process, for its PATH and its environment. */
export function addCommands(ctx: Ctx): void {
  ctx.add('cli', 'cron sync', (run) => sync(ctx, run));
  ctx.add('cli', 'cron list', (run) => list(ctx, run));
  ctx.add('cli', 'cron remove', (run) => install(ctx, run, []));

  // cron mails whatever a line prints, so this speaks only of what could not reach the chat.
  ctx.add('cli', 'cron fire', async (run) => {
    const fired = await fire(run, run.options.ifDue ? 'if-due' : 'once');
    if (fired.status === 'not due' && process.stderr.isTTY)
      run.warn('It is not due. `claw cron run` runs a job whatever the time.');
    return reportUndelivered(run, fired);
  });

  ctx.add('cli', 'cron run', async (run) => {
    if (process.stderr.isTTY) run.warn(`Running ${run.args.join(' ')}…`);
    const fired = await fire(run, 'now');
    if (fired.status === 'skipped') throw new Error('That job is running already.');
    const code = reportUndelivered(run, fired);
    if (fired.status !== 'answered') throw new Error(fired.reply);
    run.print(fired.reply || 'It ran, and all is well.');
    return code;
  });
}

function fire({ args: [agent = '', name = ''], call }: Run, when: Firing['when']): Promise<Fired> {
  return call('cron.fire', { agent, name, when, at: Date.now() } satisfies Firing);
}

function reportUndelivered({ warn }: Run, { deliveries }: Fired): number {
  const stuck = deliveries.findLast(({ status }) => status !== 'delivered');
  if (stuck) warn(`The delivery of its message to ${stuck.to.channel} is ${stuck.status}: ${stuck.problem}`);
  return stuck ? 1 : 0;
}

function askPlan({ call }: Run): Promise<Plan> {
  return call('cron.plan', { path: process.env.PATH?.split(delimiter) ?? [] });
}

async function sync(ctx: Ctx, run: Run): Promise<void> {
  const { jobs, path, unsaved, paired } = await askPlan(run);
  const lines = withLines(ctx, jobs).map(({ line }) => line);
  install(ctx, run, lines, launcherText(ctx, path));
  if (jobs.length === 0) return;
  for (const name of unsaved.filter((each) => process.env[each]))
    run.warn(`${name} is only in your environment, which cron does not have. Run: claw secret set ${name}`);
  for (const { problem, fix } of checkDaemon()) run.warn(`${problem} ${fix}`);
  if (!paired)
    run.warn(
      'claw knows no chat of yours, so messages will wait. Add a channel, and write to it once while the gateway runs.',
    );
}

/** Makes these the lines of this home, with one write or none. */
function install(ctx: Ctx, { options: { dryRun }, print }: Run, lines: string[], launcher = ''): void {
  // All of a user's homes share one crontab.
  const unlock = tryLock(join(homedir(), '.cache/claw/crontab.lock'), LOCK_WAIT_MS);
  if (!unlock) throw new Error('Another claw process is changing your crontab. Try again.');
  try {
    const { table, added, removed } = reconcile(readCrontab(), markerOf(ctx), lines);
    const changes = [...removed.map((line) => `- ${line}`), ...added.map((line) => `+ ${line}`)];
    if (!dryRun) {
      if (lines.length > 0) replaceFile(launcherFile(ctx), launcher);
      if (changes.length > 0) writeCrontab(table);
      if (lines.length === 0) rmSync(launcherFile(ctx), { force: true });
    }
    const has = changes.length === 0 ? 'already has' : dryRun ? 'would have' : 'now has';
    print([...changes, `Your crontab ${has} ${plural(lines.length, 'job')} of this home.`].join('\n'));
  } finally {
    unlock();
  }
}

async function list(ctx: Ctx, run: Run): Promise<void> {
  const wanted = withLines(ctx, (await askPlan(run)).jobs);
  const installed = new Set(linesWith(markerOf(ctx), readCrontab()));
  const jobs = wanted.map((job) => ({
    ...job,
    nextAt: nextRun(job, Date.now()),
    installed: installed.delete(job.line),
  }));
  run.print(
    listing(jobs, {
      json: run.options.json,
      empty: 'There are no jobs for cron. They come from `claw deploy` and the morningBrief setting.',
      header: ['AGENT', 'JOB', 'SCHEDULE', 'NEXT', 'IN CRONTAB'],
      row: (job) => [
        job.agent,
        job.name,
        job.cron,
        job.nextAt ? describeTime(job.nextAt, job.timeZone) : 'never',
        job.installed ? 'yes' : 'no',
      ],
    }),
  );
  for (const line of installed) run.warn(`Stale: ${line}`);
  if (installed.size > 0 || jobs.some((job) => !job.installed)) run.warn('Run `claw cron sync`.');
}
