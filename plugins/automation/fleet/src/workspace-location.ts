// Where an agent's workspace may be. It can write everything there.
import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { expandHome, isInside, resolveLinks } from '@claw/core/lib';
import { RUN_BY_OTHERS } from '@claw/core/lib/rights';
import type { Declaration } from './schema.ts';
import type { Ctx } from './context.ts';
import { listSourceFolders, type Source } from './source.ts';

const SYSTEM = [
  '/bin',
  '/boot',
  '/dev',
  '/etc',
  '/lib',
  '/proc',
  '/run',
  '/sbin',
  '/sys',
  '/usr',
  '/var/spool',
];

export function resolveWorkspace(ctx: Ctx, { agent_id, workspace }: Declaration): string {
  return resolveLinks(resolve(expandHome(workspace ?? ctx.use('host').agentDir(agent_id))));
}

/** The agent's folder in claw's home. For a workspace elsewhere, it is a link. */
export function getAgentEntry(ctx: Ctx, id: string): string {
  const dir = ctx.use('host').agentDir(id);
  return join(resolveLinks(dirname(dir)), basename(dir));
}

/** Whether one lies in the other. Some file systems ignore letter case. */
export function overlap(one: string, other: string): boolean {
  const [a, b] = [resolveLinks(one).toLowerCase(), resolveLinks(other).toLowerCase()];
  return isInside(a, b) || isInside(b, a);
}

export function checkWorkspace(
  ctx: Ctx,
  id: string,
  workspace: string,
  source: Source,
  writable: string[],
): void {
  const entry = getAgentEntry(ctx, id);
  for (const [what, places] of Object.entries(takenPlaces(ctx, id, source, workspace === entry))) {
    const place = places.find((each) => overlap(each, workspace));
    if (place)
      throw new Error(
        `The workspace cannot be ${workspace}: the agent could then write in ${what} (${place}). Give it a folder of its own in manifest.json.`,
      );
  }
  // Whoever can write the folder above a workspace can put a link to anywhere in its place.
  const above = workspace !== entry && writable.find((folder) => isInside(folder, dirname(workspace)));
  if (above)
    throw new Error(
      `The workspace cannot be ${workspace}, since an agent can write in ${above}. Choose another.`,
    );
  if (existsSync(workspace) && !statSync(workspace).isDirectory())
    throw new Error(`The workspace cannot be ${workspace}, which is a file.`);
  if (existsSync(entry) && resolveLinks(entry) !== workspace) {
    throw new Error(
      `${id} lives in ${resolveLinks(entry)}, and the manifest says ${workspace}. Move the folder there, or change "workspace" in manifest.json.`,
    );
  }
}

function takenPlaces(ctx: Ctx, id: string, source: Source, usual: boolean): Record<string, string[]> {
  const host = ctx.use('host');
  const others = host.agents().filter((agent) => agent !== id);
  const git = source.repository ? [join(source.repository, '.git')] : [];
  const anywhere = {
    'its own source': [...listSourceFolders(source), ...git],
    "another agent's workspace": others.map((agent) => host.agentDir(agent)),
  };
  if (usual) return anywhere;
  const programs = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return {
    "claw's own files": [host.home, host.configFile, host.installDir],
    ...anywhere,
    'a place that your programs run from': [
      ...RUN_BY_OTHERS.map((name) => join(homedir(), name)),
      ...programs.filter(existsSync),
    ],
    'the system': SYSTEM,
  };
}
