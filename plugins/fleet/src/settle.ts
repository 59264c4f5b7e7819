// Brings all that follows from an agent's record in step with it. Each part does nothing if it is right already.
import { lstatSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { CliRun } from '@claw/core';
import { connectBot } from './bot.ts';
import { lock, LOCK } from './locks.ts';
import type { Ctx, Shelf } from './shelf.ts';
import { readIfPlain } from './workspace.ts';

type Run = Pick<CliRun, 'print' | 'warn' | 'call'>;

export async function settle(ctx: Ctx, run: Run, shelf: Shelf): Promise<void> {
  const { release, deployment } = shelf.record()!;
  const { workspace, bot, jobs } = deployment;
  const scripts = join(shelf.codeDir(release), 'scripts');
  if (!linkScripts(workspace, scripts))
    run.warn(
      `The workspace has a scripts/ of its own. Move it away and deploy again, or the agent will not find ${scripts}.`,
    );
  lockFiles(shelf).forEach(run.print);

  connectBot(ctx, shelf.id, bot, shelf.journal()?.formerBot);
  if (bot && !ctx.secrets.get(bot.tokenEnv))
    run.warn(`Its bot has no token yet. Set it with: claw secret set ${bot.tokenEnv}`);
  if (await run.call<boolean>('fleet.jobs', { agent: shelf.id, jobs }))
    run.warn('Its agent turns need the gateway. Start it with `claw gateway start`.');
  shelf.prune();
  shelf.saveJournal(undefined);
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
export function lockFiles(shelf: Shelf): string[] {
  const { workspace = '', immutable = [] } = shelf.record()?.deployment ?? {};
  return immutable.map((path) => {
    const file = join(workspace, path);
    const problem = readIfPlain(file) ? lock(file) : 'it is not a plain file';
    return problem
      ? `Lock: ${path} is held by claw's sandbox and file rules alone, without ${LOCK} (${problem}).`
      : `Lock: ${path} is held by ${LOCK}, and by claw's sandbox and file rules.`;
  });
}
