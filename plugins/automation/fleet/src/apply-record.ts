// Brings all that follows from an agent's record in step with it. Each part does nothing if it is right already.
import { lstatSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { forAgent } from '@claw/core/lib';
import { connectBot } from './bot.ts';
import { lock, LOCK } from './locks.ts';
import type { Ctx, DeployCommand } from './context.ts';
import type { DeployedJob, Installation } from './installation.ts';
import { readIfPlain } from './workspace-files.ts';

export async function applyRecord(ctx: Ctx, run: DeployCommand, installation: Installation): Promise<void> {
  const { release, deployment } = installation.record()!;
  const { bot, jobs } = deployment;
  const scripts = join(installation.codeDir({ release, deployment }), 'scripts');
  if (!linkScripts(installation.workspace(), scripts))
    run.warn(
      `The workspace has a scripts/ of its own. Move it away and deploy again, or the agent will not find ${scripts}.`,
    );
  lockFiles(ctx, installation).forEach(run.print);

  const { former } = installation.journal() ?? { former: deployment };
  connectBot(ctx, installation.id, bot, former?.bot);
  if (bot && !ctx.secrets.has(bot.tokenEnv))
    run.warn(`Its bot has no token yet. Set it with: claw secret set ${bot.tokenEnv}`);
  if (bot && bot.channel !== former?.bot?.channel)
    run.print(`Its bot is the channel ${bot.channel}. Message it, then run: claw pair approve CODE --owner`);
  await run.call('fleet.jobs');
  if (listTimes(former?.jobs ?? []) !== listTimes(jobs))
    run.print(
      'Its jobs have changed. The gateway runs them, and after `claw cron sync` your crontab does when that is down.',
    );
  installation.prune();
  installation.saveJournal(undefined);
}

/** All that a crontab knows of these jobs. */
function listTimes(jobs: DeployedJob[]): string {
  return jobs.map(({ name, cron, timeZone }) => `${name} ${cron} ${timeZone}`).join('\n');
}

/** Points the workspace's `scripts` at a folder, or at none. False if something else has the name. */
export function linkScripts(workspace: string, target: string | undefined): boolean {
  const link = join(workspace, 'scripts');
  const stats = lstatSync(link, { throwIfNoEntry: false });
  if (stats && !stats.isSymbolicLink()) return false;
  if (stats && readlinkSync(link) === target) return true;
  if (stats) rmSync(link);
  if (target) symlinkSync(target, link);
  return true;
}

/** Returns a line for each immutable file, saying which lock holds. */
export function lockFiles(ctx: Ctx, installation: Installation): string[] {
  const immutable = installation.record()?.deployment.immutable ?? [];
  const ours =
    forAgent(ctx.config, installation.id).sandbox === 'off'
      ? "claw's file tools, though not its commands, since the sandbox is off"
      : "claw's sandbox and file tools";
  return immutable.map((path) => {
    const file = join(installation.workspace(), path);
    const problem = readIfPlain(file) ? lock(file) : 'it is not a plain file';
    return problem
      ? `Lock: ${path} is held only by ${ours}. ${LOCK} failed (${problem}).`
      : `Lock: ${path} is held by ${LOCK}.`;
  });
}
