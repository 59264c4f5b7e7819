// The fleet as other plugins and the agents see it.
import { basename, join } from 'node:path';
import type { DeployedAgent } from './contract.ts';
import type { Script } from '@claw/core';
import { type Command, type Ctx, Shelf, shelves } from './shelf.ts';

export const NONE_DEPLOYED = 'No agent is deployed. `claw agent new NAME --source DIR` makes one to deploy.';

export function deployedShelves(ctx: Ctx): Shelf[] {
  return shelves(ctx).filter((shelf) => shelf.record());
}

export function shelfNamed(ctx: Ctx, id: string): Shelf {
  const shelf = deployedShelves(ctx).find((each) => each.id === id);
  if (!shelf) throw new Error(`There is no deployed agent "${id}". See \`claw fleet list\`.`);
  return shelf;
}

export function deployedAgent(shelf: Shelf): DeployedAgent | undefined {
  const record = shelf.record();
  if (!record) return undefined;
  const { displayName, source, bot, jobs, probe } = record.deployment;
  const code = shelf.codeDir(record.release);
  return {
    id: shelf.id,
    displayName,
    source,
    workspace: shelf.workspace(),
    channel: bot?.channel,
    jobs: jobs.map(({ command, ...job }) => ({ ...job, script: command && scriptOf(command, code) })),
    probe: probe && scriptOf(probe, code),
  };
}

/** It starts in the deployed copy: in the workspace, it could import what the agent wrote. */
export function scriptOf({ interpreter, path, args, ...limits }: Command, code: string): Script {
  const name = `${basename(code)}/${path}`;
  return { argv: [...interpreter, join(code, path), ...args], name, cwd: code, owners: true, ...limits };
}

/** What a deployed agent is told of its scripts and of the others. */
export function briefing(ctx: Ctx, agent: string): string | undefined {
  if (!new Shelf(ctx, agent).record()) return undefined;
  const roster = shelves(ctx).flatMap((shelf) => {
    const { displayName, description } = shelf.record()?.deployment ?? {};
    const you = shelf.id === agent ? ', you' : '';
    return displayName ? `- ${displayName} (${shelf.id}${you})${description ? `: ${description}` : ''}` : [];
  });
  return `# Fleet
The owner deploys you from a source folder. You can run what is in scripts/, and cannot change it. Leave SOUL.md, IDENTITY.md, AGENTS.md, TOOLS.md and CRONS.md as they are, since an edit holds up the next deploy: suggest the change, or note it in MEMORY.md.
The fleet's agents, each with a workspace of its own:
${roster.join('\n')}`;
}
