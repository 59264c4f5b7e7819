import { existsSync } from 'node:fs';
import type { Finding } from '@claw/core';
import { quote } from 'shlex';
import { isConnected } from './bot.ts';
import { describeOrphan } from './orphans.ts';
import type { Ctx } from './context.ts';
import { type Installation, listInstallations } from './installation.ts';

export function check(ctx: Ctx): Finding[] {
  return listInstallations(ctx).flatMap((installation) => findProblems(ctx, installation));
}

function findProblems(ctx: Ctx, installation: Installation): Finding[] {
  const { id } = installation;
  const deployment = installation.record()?.deployment;
  const fix = deployment ? `Run: claw deploy ${quote(deployment.source)}` : `Deploy ${id} again.`;
  if (installation.journal()) return [{ problem: `A deploy of ${id} has not finished.`, fix }];
  if (!deployment) return [];
  const orphan = describeOrphan(installation);
  if (orphan) return [orphan];
  if (!existsSync(ctx.use('host').agentDir(id)))
    return [{ problem: `${id} is deployed, and its workspace is gone.`, fix: `${fix} --accept-drift` }];

  const { bot, jobs, probe } = deployment;
  const secrets = new Set(
    [probe, ...jobs.map(({ command }) => command)].flatMap((command) => command?.secrets ?? []),
  );
  const problems = [...secrets]
    .filter((name) => !ctx.secrets.has(name))
    .map((name) => ({
      problem: `The scripts of ${id} need ${name}, which is not set.`,
      fix: `Run: claw secret set ${name}`,
    }));
  if (bot && !isConnected(ctx, id, bot))
    problems.push({ problem: `The bot of ${id} is not set up as its manifest says.`, fix });
  return problems;
}
