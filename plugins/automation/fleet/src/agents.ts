// The fleet as other plugins and the agents see it.
import { basename, join } from 'node:path';
import type { DeployedAgent } from './contract.ts';
import type { Script } from '@claw/core';
import { type ScriptCommand, type Ctx, Installation, listInstallations } from './installation.ts';

export const NONE_DEPLOYED = 'No agent is deployed. `claw agent new NAME --source DIR` makes one to deploy.';

export function listDeployed(ctx: Ctx): Installation[] {
  return listInstallations(ctx).filter((installation) => installation.record());
}

export function getDeployed(ctx: Ctx, id: string): Installation {
  const installation = listDeployed(ctx).find((each) => each.id === id);
  if (!installation) throw new Error(`There is no deployed agent "${id}". See \`claw fleet list\`.`);
  return installation;
}

export function toDeployedAgent(installation: Installation): DeployedAgent | undefined {
  const record = installation.record();
  if (!record) return undefined;
  const { displayName, source, bot, jobs, probe } = record.deployment;
  const code = installation.codeDir(record);
  return {
    id: installation.id,
    displayName,
    source,
    workspace: installation.workspace(),
    channel: bot?.channel,
    jobs: jobs.map(({ command, ...job }) => ({ ...job, script: command && toScript(command, code) })),
    probe: probe && toScript(probe, code),
  };
}

/** It starts in the deployed copy: in the workspace, it could import what the agent wrote. */
export function toScript({ interpreter, path, args, ...limits }: ScriptCommand, code: string): Script {
  const name = `${basename(code)}/${path}`;
  return { argv: [...interpreter, join(code, path), ...args], name, cwd: code, owners: true, ...limits };
}

/** What a deployed agent is told of its scripts and of the others. */
export function describeFleet(ctx: Ctx, agent: string): string | undefined {
  if (!new Installation(ctx, agent).record()) return undefined;
  const roster = listInstallations(ctx).flatMap((installation) => {
    const { displayName, description } = installation.record()?.deployment ?? {};
    const you = installation.id === agent ? ', you' : '';
    return displayName
      ? `- ${displayName} (${installation.id}${you})${description ? `: ${description}` : ''}`
      : [];
  });
  return `# Fleet
The owner deploys you from a source folder. You can run what is in scripts/, and cannot change it. Leave SOUL.md, IDENTITY.md, AGENTS.md, TOOLS.md and CRONS.md as they are, since an edit holds up the next deploy: suggest the change, or note it in MEMORY.md.
The fleet's agents, each with a workspace of its own:
${roster.join('\n')}`;
}
