// Works out what a deploy would change, and refuses one that is not safe. It changes nothing itself.
import { hash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { forAgent, oneLine, resolveLinks, withoutComments } from '@claw/core/lib';
import { zoneNamed } from '@claw/core/lib/schedule';
import { listDeployed } from './agents.ts';
import { chooseBot } from './bot.ts';
import { readJobs, readProbe } from './crons.ts';
import { isLearned } from './declaration.ts';
import { listGitFolders, type GitStatus, readGitStatus } from './git.ts';
import { checkWorkspace, getAgentEntry, overlap, resolveWorkspace } from './workspace-location.ts';
import { refuse } from './refusal.ts';
import type { Declaration } from './schema.ts';
import type { Ctx, DeployCommand } from './context.ts';
import { type Deployment, type DeployRecord, type Hashes, Installation } from './installation.ts';
import { type Files, walkFiles, listSourceFolders, readContents, type Source } from './source.ts';
import { refuseLinks, exists, readIfPlain, readLive } from './workspace-files.ts';

/** What a plan starts from. */
export interface DeployInputs {
  source: Source;
  declared: Declaration;
  /** Nothing for a source that is not in git. */
  status?: GitStatus;
  /** The folders in which agents can write. */
  writable: string[];
}

/** A file that is added, replaced or removed. */
export interface FileChange {
  path: string;
  before?: Buffer;
  after?: Buffer;
  /** It is not as the last deploy left it. */
  drifted?: boolean;
}

export interface DeployPlan {
  installation: Installation;
  previous?: DeployRecord;
  deployment: Deployment;
  commit?: string;
  /** In the workspace. */
  changes: FileChange[];
  seeds: FileChange[];
  /** State and learned files, which are backed up and never replaced. */
  kept: string[];
  /** Learned files whose live copies lack lines that the source has, with the number of those. */
  unapplied: Map<string, number>;
  /** The whole release, and how it differs from the one in use. */
  code: Files;
  codeChanges: FileChange[];
  /** The workspace is a folder that has things in it, and that is not yet the agent's. */
  adopts: boolean;
}

export function hashOf(content: Buffer | undefined): string | undefined {
  return content && hash('sha256', content);
}

/** Checks that the source is the owner's alone, before git or anything else can run a part of it. */
export async function inspect(source: Source, writable: string[]): Promise<GitStatus | undefined> {
  const { repository } = source;
  const folders = listSourceFolders(source);
  const places = [...folders, ...(repository ? await listGitFolders(repository) : [])];
  const exposed = writable.find((folder) => places.some((place) => overlap(folder, place)));
  if (exposed) {
    throw new Error(
      `An agent can write in ${exposed}, and deployed scripts run with your rights. Review what it wrote, and deploy from a clone that no agent can write to, or revoke the grant.`,
    );
  }
  return repository ? readGitStatus(repository, folders) : undefined;
}

export function makePlan(
  ctx: Ctx,
  { options }: DeployCommand,
  { source, declared, status, writable }: DeployInputs,
): DeployPlan {
  const id = declared.agent_id;
  const installation = new Installation(ctx, id);
  const previous = installation.record();
  const workspace = resolveWorkspace(ctx, declared);
  refuseChangedId(ctx, id, source.dir, workspace);
  checkWorkspace(ctx, id, workspace, source, writable);
  const bot = chooseBot(ctx, declared, previous?.deployment.bot);

  if (status && !options.allowDirty)
    refuse(
      'The source has changes that are not committed:',
      status.dirty,
      'Commit them, or add --allow-dirty.',
    );
  const { files, seeds, code } = readContents(source, declared, status?.ignored ?? []);
  const kept = [...new Set([...seeds.keys(), ...declared.state_files.map(({ path }) => path)])];

  // A file that has become state is no longer the deploy's to remove.
  const recorded = previous?.deployment.files.filter(([path]) => !kept.includes(path));
  const changes = compare(workspace, files, recorded);
  const release = join(installation.releases, previous?.release ?? 'none');
  const present = Array.from(walkFiles(release, (name) => name === '__pycache__'));
  const codeChanges = compare(release, code, previous?.deployment.code, present);
  if (!options.acceptDrift) {
    refuse(
      'These were changed after the last deploy, and this one would undo that:',
      [...listDrifted(workspace, changes), ...listDrifted(release, codeChanges)],
      'Copy what you want to keep into the source. Or add --accept-drift, with --dry-run to see the differences first.',
    );
  }

  const deployment: Deployment = {
    displayName: oneLine(declared.display_name, 80),
    description: declared.description && oneLine(declared.description, 300),
    source: source.dir,
    workspace,
    bot,
    jobs: readJobs(declared, zoneNamed(forAgent(ctx.config, id).timeZone), bot?.channel),
    probe: readProbe(declared),
    immutable: declared.config_files.flatMap(({ src, immutable }) => (immutable ? src : [])),
    files: hashesOf(files),
    code: hashesOf(code),
  };
  return {
    installation,
    previous,
    deployment,
    commit: status && status.commit + (status.dirty.length > 0 ? ', with changes' : ''),
    changes,
    seeds: Array.from(seeds).flatMap(([path, after]) => planSeed(workspace, { path, after }, !previous)),
    kept,
    unapplied: countUnapplied(workspace, seeds),
    code,
    codeChanges,
    adopts: !existsSync(getAgentEntry(ctx, id)) && exists(workspace) && readdirSync(workspace).length > 0,
  };
}

export function changesNothing({ previous, deployment, changes, seeds, codeChanges }: DeployPlan): boolean {
  const same = JSON.stringify(previous?.deployment) === JSON.stringify(deployment);
  return same && changes.length + seeds.length + codeChanges.length === 0;
}

/** By content alone: a file that is already as it should be is neither a change nor drift. */
function compare(root: string, wanted: Files, recorded: Hashes = [], present: string[] = []): FileChange[] {
  const hashes = new Map(recorded);
  const extra = new Set(present.map((path) => relative(root, path)));
  return [...new Set([...wanted.keys(), ...hashes.keys(), ...extra])].flatMap((path) => {
    const [before, after] = [readLive(join(root, path)), wanted.get(path)];
    if (before && after ? before.equals(after) : before === after) return [];
    const drifted = (hashes.has(path) || extra.has(path)) && hashOf(before) !== hashes.get(path);
    return { path, before, after, drifted };
  });
}

function listDrifted(root: string, changes: FileChange[]): string[] {
  return changes.flatMap(({ path, before, drifted }) =>
    drifted ? `${join(root, path)}${before ? '' : ' (deleted)'}` : [],
  );
}

/** Before the first deploy, the agent may have blank templates in the place of what it has yet to learn. */
function planSeed(workspace: string, seed: FileChange, first: boolean): FileChange[] {
  const path = join(workspace, seed.path);
  if (!exists(path)) {
    refuseLinks(path);
    return [seed];
  }
  const before = first && isLearned(seed.path) ? readIfPlain(path) : undefined;
  const blank = before && !withoutComments(before.toString()).trim() && !before.equals(seed.after!);
  return blank ? [{ ...seed, before }] : [];
}

function countUnapplied(workspace: string, seeds: Files): Map<string, number> {
  const linesOf = (content: Buffer): string[] =>
    content
      .toString()
      .split('\n')
      .map((line) => line.trim());
  const counts = new Map<string, number>();
  for (const [path, content] of seeds) {
    const live = isLearned(path) ? readIfPlain(join(workspace, path)) : undefined;
    if (!live) continue;
    const present = new Set(linesOf(live));
    const missing = linesOf(content).filter((line) => line && !present.has(line));
    if (missing.length > 0) counts.set(path, missing.length);
  }
  return counts;
}

/** A new `agent_id` would make a new agent, and leave the history, grants and jobs with the old one. */
function refuseChangedId(ctx: Ctx, id: string, source: string, workspace: string): void {
  const host = ctx.use('host');
  if (new Installation(ctx, id).record()) return;
  const sameSource = listDeployed(ctx).find((each) => each.record()!.deployment.source === source);
  const sameWorkspace = host
    .agents()
    .find((agent) => agent !== id && agent !== 'main' && resolveLinks(host.agentDir(agent)) === workspace);
  const former = sameSource?.id ?? sameWorkspace;
  if (!former) return;
  const [what, otherwise] = sameSource
    ? [`source folder ${source}`, `Or set "agent_id" to "${former}".`]
    : [`workspace ${workspace}`, `For a second agent, give ${id} a workspace of its own.`];
  throw new Error(
    `The manifest is for ${id}, and the ${what} belongs to the agent ${former}. To rename it with its memory, history, grants and jobs, run: claw agent rename ${former} ${id}\n${otherwise}`,
  );
}

function hashesOf(files: Files): Hashes {
  return [...files.keys()].toSorted().map((path) => [path, hashOf(files.get(path))!]);
}
