import { join } from 'node:path';
import type { AgentRename } from '@claw/agents';
import { linkScripts } from './apply-record.ts';
import type { HomeCtx } from './context.ts';
import { Installation, tryDeployLock } from './installation.ts';

/** Moves an agent's record, releases and backups. Its jobs then follow from the record. */
export function renameInstallation(ctx: HomeCtx, rename: AgentRename): void {
  const [before, after] = [new Installation(ctx, rename.from), new Installation(ctx, rename.to)];
  // A rename that was cut off may have moved the record already.
  const record = before.record() ?? after.record();
  if (before.journal())
    throw new Error(`A deploy of ${rename.from} has not finished. Deploy it again first.`);
  if (record && rename.isRemoval)
    throw new Error(`${rename.from} is deployed. First run: claw fleet remove ${rename.from}`);
  rename.moveFile(before.dir, after.dir);
  if (!record) return;

  // This throws while a deploy is running.
  const unlock = tryDeployLock(ctx);
  unlock();
  // By then the workspace is in its new place.
  ctx.use('store').afterCommit(() => linkScripts(after.workspace(), join(after.codeDir(record), 'scripts')));
  rename.advise(`Set "agent_id" to "${rename.to}" in its manifest.json before the next deploy.`);
  if (record.deployment.jobs.length > 0)
    rename.advise('If your crontab fires its jobs, run `claw cron sync`, since the lines name the agent.');
}
