// Works out what a deploy would change, and refuses one that is not safe. It changes nothing itself.
import { hash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { CliRun } from '@claw/core';
import { forAgent, oneLine, withoutComments } from '@claw/core/lib';
import { zoneNamed } from '@claw/core/lib/schedule';
import { botOf } from './bot.ts';
import { jobsOf, probeCommand } from './crons.ts';
import { isLearned } from './declaration.ts';
import { settingsOf, type Status, statusOf } from './git.ts';
import { checkWorkspace, entryOf, overlap, workspaceOf } from './place.ts';
import { refuse } from './refusal.ts';
import type { Declaration } from './schema.ts';
import { type Ctx, type Deployment, type DeployRecord, type Hashes, Shelf } from './shelf.ts';
import { type Files, filesIn, foldersOf, readContents, type Source } from './source.ts';
import { checkWay, exists, readIfPlain, readLive } from './workspace.ts';

export type Run = CliRun<
  Partial<
    Record<'all' | 'dryRun' | 'yesUpdates' | 'acceptDrift' | 'allowDirty' | 'bootstrapConfigs', boolean>
  >
>;

/** What a plan starts from. */
export interface Facts {
  source: Source;
  declared: Declaration;
  /** Nothing for a source that is not in git. */
  status?: Status;
  /** The folders in which agents can write. */
  writable: string[];
}

/** A file that is added, replaced or removed. */
export interface Change {
  path: string;
  before?: Buffer;
  after?: Buffer;
  /** It is not as the last deploy left it. */
  drifted?: boolean;
}

export interface Plan {
  shelf: Shelf;
  previous?: DeployRecord;
  deployment: Deployment;
  commit?: string;
  /** In the workspace. */
  changes: Change[];
  seeds: Change[];
  /** State and learned files, which are backed up and never replaced. */
  kept: string[];
  /** The whole release, and how it differs from the one in use. */
  code: Files;
  codeChanges: Change[];
  /** The workspace is a folder that has things in it, and that is not yet the agent's. */
  adopts: boolean;
}

export function hashOf(content: Buffer | undefined): string | undefined {
  return content && hash('sha256', content);
}

/** Checks that the source is the owner's alone, before git or anything else can run a part of it. */
export async function inspect(source: Source, writable: string[]): Promise<Status | undefined> {
  const { repository } = source;
  const folders = foldersOf(source);
  const places = [...folders, ...(repository ? await settingsOf(repository) : [])];
  const exposed = writable.find((folder) => places.some((place) => overlap(folder, place)));
  if (exposed) {
    throw new Error(
      `An agent can write in ${exposed}, and deployed scripts run with your rights. Review what it wrote, and deploy from a clone that no agent can write to, or revoke the grant.`,
    );
  }
  return repository ? statusOf(repository, folders) : undefined;
}

export function makePlan(ctx: Ctx, { options }: Run, { source, declared, status, writable }: Facts): Plan {
  const id = declared.agent_id;
  const shelf = new Shelf(ctx, id);
  const previous = shelf.record();
  const workspace = workspaceOf(ctx, declared);
  checkWorkspace(ctx, id, workspace, source, writable);
  const bot = botOf(ctx, declared, previous?.deployment.bot);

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
  const release = join(shelf.releases, previous?.release ?? 'none');
  const present = Array.from(filesIn(release, (name) => name === '__pycache__'));
  const codeChanges = compare(release, code, previous?.deployment.code, present);
  if (!options.acceptDrift) {
    refuse(
      'These were changed after the last deploy, and this one would undo that:',
      [...driftIn(workspace, changes), ...driftIn(release, codeChanges)],
      'Copy what you want to keep into the source. Or add --accept-drift, with --dry-run to see the differences first.',
    );
  }

  const deployment: Deployment = {
    displayName: oneLine(declared.display_name, 80),
    description: declared.description && oneLine(declared.description, 300),
    source: source.dir,
    workspace,
    bot,
    jobs: jobsOf(declared, zoneNamed(forAgent(ctx.config, id).timeZone), bot?.channel),
    probe: probeCommand(declared),
    immutable: declared.config_files.flatMap(({ src, immutable }) => (immutable ? src : [])),
    files: hashesOf(files),
    code: hashesOf(code),
  };
  return {
    shelf,
    previous,
    deployment,
    commit: status && status.commit + (status.dirty.length > 0 ? ', with changes' : ''),
    changes,
    seeds: Array.from(seeds).flatMap(([path, after]) => seeding(workspace, { path, after }, !previous)),
    kept,
    code,
    codeChanges,
    adopts: !existsSync(entryOf(ctx, id)) && exists(workspace) && readdirSync(workspace).length > 0,
  };
}

export function changesNothing({ previous, deployment, changes, seeds, codeChanges }: Plan): boolean {
  const same = JSON.stringify(previous?.deployment) === JSON.stringify(deployment);
  return same && changes.length + seeds.length + codeChanges.length === 0;
}

/** By content alone: a file that is already as it should be is neither a change nor drift. */
function compare(root: string, wanted: Files, recorded: Hashes = [], present: string[] = []): Change[] {
  const hashes = new Map(recorded);
  const extra = new Set(present.map((path) => relative(root, path)));
  return [...new Set([...wanted.keys(), ...hashes.keys(), ...extra])].flatMap((path) => {
    const [before, after] = [readLive(join(root, path)), wanted.get(path)];
    if (before && after ? before.equals(after) : before === after) return [];
    const drifted = (hashes.has(path) || extra.has(path)) && hashOf(before) !== hashes.get(path);
    return { path, before, after, drifted };
  });
}

function driftIn(root: string, changes: Change[]): string[] {
  return changes.flatMap(({ path, before, drifted }) =>
    drifted ? `${join(root, path)}${before ? '' : ' (deleted)'}` : [],
  );
}

/** Before the first deploy, the agent may have blank templates in the place of what it has yet to learn. */
function seeding(workspace: string, seed: Change, first: boolean): Change[] {
  const path = join(workspace, seed.path);
  if (!exists(path)) {
    checkWay(path);
    return [seed];
  }
  const before = first && isLearned(seed.path) ? readIfPlain(path) : undefined;
  const blank = before && !withoutComments(before.toString()).trim() && !before.equals(seed.after!);
  return blank ? [{ ...seed, before }] : [];
}

function hashesOf(files: Files): Hashes {
  return [...files.keys()].toSorted().map((path) => [path, hashOf(files.get(path))!]);
}
