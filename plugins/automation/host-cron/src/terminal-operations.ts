import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { OperationCaller, OperationHandlers, TerminalContext, TerminalManifest } from '@claw/core';
import { plural, replaceFile } from '@claw/core/lib';
import { table } from '@claw/core/lib/operations';
import { describeTime, nextRun } from '@claw/core/lib/schedule';
import { tryLock } from '@claw/core/lib/system';
import { checkDaemon, linesWith, readCrontab, reconcile, writeCrontab } from './crontab.ts';
import type { Fired, FireRequest } from './firing.ts';
import { launcherFile, launcherText, type ListedCronJob, markerOf, withLines } from './launcher.ts';
import type manifest from './manifest.ts';
import type { SyncFacts } from './sync-facts.ts';

type Ctx = TerminalContext<typeof manifest>;
type Warn = OperationCaller['warn'];

const LOCK_WAIT_MS = 30_000;

export default function operations(ctx: Ctx): OperationHandlers<TerminalManifest<typeof manifest>> {
  async function fire(request: Omit<FireRequest, 'at'>, warn: Warn): Promise<Fired> {
    const fired = await ctx.use('homeClient').call<Fired>('cron.fire', { ...request, at: Date.now() });
    const stuck = fired.deliveries.findLast(({ status }) => status !== 'delivered');
    if (stuck)
      warn(`The delivery of its message to ${stuck.to.channel} is ${stuck.status}: ${stuck.problem}`);
    return fired;
  }
  const exitCode = ({ deliveries }: Fired): number =>
    deliveries.every(({ status }) => status === 'delivered') ? 0 : 1;

  return {
    'cron sync': ({ dryRun }, { warn }) => sync(ctx, dryRun, warn),
    'cron remove': ({ dryRun }) => writeLines(ctx, { lines: [], launcher: '', dryRun }),
    'cron list': { run: (_input, { warn }) => listJobs(ctx, warn), show: showJobs },

    // cron mails whatever a line prints, so this speaks only of what could not reach the chat.
    'cron fire': {
      async run({ agent, job: name, ifDue }, { warn }) {
        const fired = await fire({ agent, name, when: ifDue ? 'if-due' : 'once' }, warn);
        if (fired.status === 'not due' && process.stderr.isTTY)
          warn('It is not due. `claw cron run` runs a job whatever the time.');
        return fired;
      },
      show: () => '',
      exitCode,
    },

    'cron run': {
      async run({ agent, job: name }, { warn }) {
        if (process.stderr.isTTY) warn(`Running ${agent} ${name}…`);
        const fired = await fire({ agent, name, when: 'now' }, warn);
        if (fired.status !== 'answered') throw new Error(fired.reply);
        return fired;
      },
      show: ({ reply }) => reply || 'It ran, and all is well.',
      exitCode,
    },
  };
}

function fetchFacts(ctx: Ctx): Promise<SyncFacts> {
  return ctx.use('homeClient').call('cron.facts', { path: process.env.PATH?.split(delimiter) ?? [] });
}

async function sync(ctx: Ctx, dryRun: boolean | undefined, warn: Warn): Promise<string> {
  const { jobs, path, unsaved, paired } = await fetchFacts(ctx);
  const lines = withLines(ctx, jobs).map(({ line }) => line);
  const report = writeLines(ctx, { lines, launcher: launcherText(ctx, path), dryRun });
  if (jobs.length === 0) return report;

  for (const name of unsaved.filter((each) => process.env[each]))
    warn(`${name} is only in your environment, which cron does not have. Run: claw secret set ${name}`);
  for (const { problem, fix } of checkDaemon()) warn(`${problem} ${fix}`);
  if (!paired)
    warn(
      'claw knows no chat of yours, so messages will wait. Add a channel, and write to it once while the gateway runs.',
    );
  return report;
}

/** Makes these the lines of this home, with one write or none, and says what has changed. */
function writeLines(
  ctx: Ctx,
  { lines, launcher, dryRun }: { lines: string[]; launcher: string; dryRun?: boolean },
): string {
  // All of a user's homes share one crontab.
  const unlock = tryLock(join(homedir(), '.cache/claw/crontab.lock'), LOCK_WAIT_MS);
  if (!unlock) throw new Error('Another claw process is changing your crontab. Try again.');
  try {
    const { table: crontab, added, removed } = reconcile(readCrontab(), markerOf(ctx), lines);
    const changes = [...removed.map((line) => `- ${line}`), ...added.map((line) => `+ ${line}`)];
    if (!dryRun) {
      if (lines.length > 0) replaceFile(launcherFile(ctx), launcher);
      if (changes.length > 0) writeCrontab(crontab);
      if (lines.length === 0) rmSync(launcherFile(ctx), { force: true });
    }
    const changedTo = dryRun ? 'would have' : 'now has';
    const has = changes.length > 0 ? changedTo : 'already has';
    return [...changes, `Your crontab ${has} ${plural(lines.length, 'job')} of this home.`].join('\n');
  } finally {
    unlock();
  }
}

async function listJobs(ctx: Ctx, warn: Warn): Promise<ListedCronJob[]> {
  const wanted = withLines(ctx, (await fetchFacts(ctx)).jobs);
  const present = linesWith(markerOf(ctx), readCrontab());
  const jobs = wanted.map((job) => ({
    ...job,
    nextAt: nextRun(job, Date.now()),
    installed: present.includes(job.line),
  }));
  const stale = present.filter((line) => !wanted.some((job) => job.line === line));
  for (const line of stale) warn(`Stale: ${line}`);
  if (stale.length > 0 || jobs.some((job) => !job.installed)) warn('Run `claw cron sync`.');
  return jobs;
}

function showJobs(jobs: ListedCronJob[]): string {
  return table(jobs, {
    empty: 'There are no jobs for cron. They come from `claw deploy` and the morningBrief setting.',
    header: ['AGENT', 'JOB', 'SCHEDULE', 'NEXT', 'IN CRONTAB'],
    row: (job) => [
      job.agent,
      job.name,
      job.cron,
      job.nextAt ? describeTime(job.nextAt, job.timeZone) : 'never',
      job.installed ? 'yes' : 'no',
    ],
  });
}
