// The fleet as other plugins and the agents see it.
import { basename, join } from 'node:path';
import type { TurnInfo } from '@claw/core';
import type { Script, ScriptResult } from '@claw/jobs';
import type { Ctx, HomeCtx } from './context.ts';
import type { DeployedAgent } from './contract.ts';
import { type DeployedJob, Installation, listInstallations, type ScriptCommand } from './installation.ts';

/** A row of `claw fleet list`. */
export interface ListedAgent extends DeployedAgent {
  jobs: (Omit<DeployedJob, 'command'> & { script?: Script })[];
  probe?: Script;
  commit?: string;
  deployedAt: string;
}

export function listDeployed(ctx: Ctx): Installation[] {
  return listInstallations(ctx).filter((installation) => installation.record());
}

export function getDeployed(ctx: Ctx, id: string): Installation {
  const installation = listDeployed(ctx).find((each) => each.id === id);
  if (!installation) throw new Error(`There is no deployed agent "${id}". See \`claw fleet list\`.`);
  return installation;
}

export function describeAgent(installation: Installation): DeployedAgent {
  const { displayName, source, bot } = installation.record()!.deployment;
  return {
    id: installation.id,
    displayName,
    source,
    workspace: installation.workspace(),
    channel: bot?.channel,
  };
}

export function listAgent(installation: Installation): ListedAgent {
  const record = installation.record()!;
  const { jobs, probe } = record.deployment;
  const code = installation.codeDir(record);
  return {
    ...describeAgent(installation),
    jobs: jobs.map(({ command, ...job }) => ({ ...job, script: command && toScript(command, code) })),
    probe: probe && toScript(probe, code),
    commit: record.commit,
    // A stamp names a folder, so it has hyphens in the place of a time's colons.
    deployedAt: record.stamp.replace(/(T\d+)-(\d+)-/, '$1:$2:'),
  };
}

/** It starts in the deployed copy: in the workspace, it could import what the agent wrote. */
export function toScript({ interpreter, path, args, ...limits }: ScriptCommand, code: string): Script {
  const name = `${basename(code)}/${path}`;
  return { argv: [...interpreter, join(code, path), ...args], name, cwd: code, owners: true, ...limits };
}

export function runProbe(
  ctx: HomeCtx,
  agent: string,
  script: Script,
  signal: AbortSignal,
): Promise<ScriptResult> {
  const conversation = ctx.use('chat').conversation({ agent });
  const turn: TurnInfo = { id: crypto.randomUUID(), conversation, inputs: [], origin: 'automatic', signal };
  return ctx.use('jobs').runScript(turn, script);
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
