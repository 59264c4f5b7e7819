import { join } from 'node:path';
import type { Folder } from '@claw/core';
import { describeFleet, toDeployedAgent } from './agents.ts';
import { addMethods } from './methods.ts';
import { type Ctx, Installation, listInstallations } from './installation.ts';

export default function start(ctx: Ctx): void {
  ctx.provide('fleet', {
    agents: () => listInstallations(ctx).flatMap((installation) => toDeployedAgent(installation) ?? []),
  });
  ctx.add('sections', 'fleet', ({ conversation: { agent, audience } }) =>
    audience === 'private' ? describeFleet(ctx, agent) : undefined,
  );

  /** An agent can read its deployed code and its immutable files, and change neither. */
  function readOnly(agent: string): Folder[] {
    const installation = new Installation(ctx, agent);
    const deployment = installation.record()?.deployment;
    if (!deployment) return [];
    const immutable = deployment.immutable.map((path) => join(installation.workspace(), path));
    return [installation.releases, ...immutable].map((path) => ({ path, write: false }));
  }
  ctx.add('rights', 'fleet', (agent) => ({ folders: readOnly(agent) }));

  addMethods(ctx);
  ctx.add('hostJobs', 'fleet-health', async () => {
    const cron = ctx.config.fleetHealthCron;
    return cron ? [await (await import('./health.ts')).healthJob(ctx, cron)] : [];
  });
  ctx.add('checks', 'fleet', async () => (await import('./check.ts')).check(ctx));
  ctx.add('cli', 'deploy', async (run) => (await import('./deploy.ts')).deploy(ctx, run));
  ctx.add('cli', 'fleet init', async (run) => (await import('./authoring.ts')).init(ctx, run));
  ctx.add('cli', 'fleet crons', async (run) => (await import('./authoring.ts')).printCrons(ctx, run));
  ctx.add('cli', 'fleet list', async (run) => (await import('./commands.ts')).list(ctx, run));
  ctx.add('cli', 'fleet health', async (run) => (await import('./health.ts')).health(ctx, run));
  ctx.add('cli', 'fleet remove', async (run) => (await import('./commands.ts')).remove(ctx, run));
}
