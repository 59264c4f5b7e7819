import { join } from 'node:path';
import type { Folder } from '@claw/core';
import { addOperations } from '@claw/core/lib/operations';
import type { Script } from '@claw/jobs';
import { describeAgent, describeFleet, listDeployed, runProbe } from './agents.ts';
import type { HomeCtx } from './context.ts';
import { Installation } from './installation.ts';
import { listFleetJobs, listHealthJobs, syncFleetJobs } from './jobs.ts';
import { renameInstallation } from './rename.ts';

export default function start(ctx: HomeCtx): void {
  ctx.provide('fleet', { agents: () => listDeployed(ctx).map(describeAgent) });
  ctx.add('sections', 'fleet', ({ conversation: { agent, audience } }) =>
    audience === 'private' ? describeFleet(ctx, agent) : undefined,
  );
  ctx.add('rights', 'fleet', (agent) => ({ folders: listReadOnly(new Installation(ctx, agent)) }));
  ctx.add('agentRenames', 'fleet', (rename) => renameInstallation(ctx, rename));
  ctx.add('checks', 'fleet', async () => (await import('./check.ts')).check(ctx));
  addOperations(ctx, () => import('./operations.ts'), ctx);

  ctx.add('jobSources', 'fleet', { list: () => listFleetJobs(ctx) });
  ctx.add('jobSources', 'fleet-health', { list: () => listHealthJobs(ctx) });
  ctx.add('actions', 'fleet-health', async (_settings, { turn }) => {
    const { alert = '' } = await (await import('./health.ts')).checkHealth(ctx, { signal: turn.signal });
    return { text: alert, failed: !!alert, untrusted: true };
  });

  // The parts of a deploy that need the home.
  ctx.add('methods', 'fleet.jobs', () => syncFleetJobs(ctx));
  ctx.add('methods', 'fleet.probe', ({ agent, script }: { agent: string; script: Script }, { signal }) =>
    runProbe(ctx, agent, script, signal),
  );
  ctx.add('methods', 'fleet.writable', async () => {
    const { folders } = await ctx.use('policy').writableFolders();
    // Attachments and the sandbox's own /tmp are kept in claw's home.
    return [...folders, ...['files', 'state'].map((name) => join(ctx.use('host').home, name))];
  });
}

/** An agent can read its deployed code and its immutable files, and change neither. */
function listReadOnly(installation: Installation): Folder[] {
  const deployment = installation.record()?.deployment;
  if (!deployment) return [];
  const immutable = deployment.immutable.map((path) => join(installation.workspace(), path));
  return [installation.releases, ...immutable].map((path) => ({ path, write: false }));
}
