import type { Check } from '@claw/core';
import { messageOf, plural, readText } from '@claw/core/lib';
import { checkDaemon, readCrontab, reconcile } from './crontab.ts';
import { type Ctx, listCronJobs } from './jobs.ts';
import { launcherFile, launchLine, markerOf, withLines } from './launcher.ts';

const SYNC = 'claw cron sync';

export async function check(ctx: Ctx): ReturnType<Check> {
  const jobs = await listCronJobs(ctx);
  const launcher = readText(launcherFile(ctx));
  // Whoever has a gateway and has never synced needs a crontab only for what nothing else fires.
  const needsCron = jobs.some(({ driver }) => driver === 'cron' || !ctx.use('host').ready());
  if (launcher === undefined && !needsCron) return [];

  try {
    const lines = withLines(ctx, jobs).map(({ line }) => line);
    const { added, removed } = reconcile(readCrontab(), markerOf(ctx), lines);
    if (added.length > 0)
      return [{ problem: `Your crontab lacks ${plural(added.length, 'job')}.`, fix: `Run: ${SYNC}` }];
    if (removed.length > 0)
      return [{ problem: `Your crontab has ${plural(removed.length, 'stale line')}.`, fix: `Run: ${SYNC}` }];
  } catch (error) {
    return [{ problem: messageOf(error), fix: `Put that right, then run: ${SYNC}` }];
  }
  if (launcher?.endsWith(launchLine(ctx))) return jobs.length > 0 ? checkDaemon() : [];
  // This runs in the gateway if there is one, and that may be the copy that is out of date.
  const fix = `Run: ${SYNC}. If a gateway runs, also: claw gateway restart, or for a service: claw gateway install`;
  return [{ problem: 'Your crontab starts another copy of claw or Node, or another profile.', fix }];
}
