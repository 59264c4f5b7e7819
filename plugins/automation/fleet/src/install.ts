// Carries out a plan. Until the record is saved, the journal can undo it. After that, what is left follows from the record.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { ScriptResult } from '@claw/jobs';
import { messageOf } from '@claw/core/lib';
import { toScript } from './agents.ts';
import { unlock } from './locks.ts';
import { getAgentEntry } from './workspace-location.ts';
import { hashOf, type DeployPlan } from './plan.ts';
import { lockFiles, applyRecord } from './apply-record.ts';
import type { Ctx, DeployCommand } from './context.ts';
import type { DeployJournal, Installation } from './installation.ts';
import { type Files, MAX_SOURCE_BYTES } from './source.ts';
import {
  refuseLinks,
  dropDraft,
  exists,
  isFolder,
  missingFolders,
  readIfPlain,
  readLive,
  writeLive,
} from './workspace-files.ts';

export async function install(ctx: Ctx, run: DeployCommand, plan: DeployPlan): Promise<void> {
  const { installation, previous, deployment, commit } = plan;
  const journal = createJournal(ctx, plan);
  const { stamp } = journal;
  const release = previous && plan.codeChanges.length === 0 ? previous.release : stamp;

  installation.prune();
  installation.saveJournal(journal);
  try {
    backUp(run, plan, stamp);
    if (release === stamp) writeFolder(installation, join(installation.releases, release), plan.code, 0o700);
    changeWorkspace(ctx, plan, journal);
    await smokeTest(run, plan, release);
    installation.saveRecord({ stamp, release, commit, deployment });
  } catch (error) {
    // What is in a workspace that was made a moment ago is the smoke test's.
    if (journal.folders.includes(journal.workspace))
      rmSync(journal.workspace, { recursive: true, force: true });
    undoDeploy(ctx, installation, journal);
    throw new Error(`${messageOf(error)}\nThe deploy was rolled back.${changedState(plan, stamp)}`, {
      cause: error,
    });
  }
  const drifted = [...plan.changes, ...plan.codeChanges].flatMap((change) =>
    change.drifted ? change.path : [],
  );
  const accepted = drifted.length > 0 ? ` Accepted drift in ${drifted.join(', ')}.` : '';
  ctx.log.info(
    `Deployed ${installation.id} from ${deployment.source} (${commit ?? 'not in git'}).${accepted}`,
  );
}

/** Finishes or undoes a deploy that was killed, if there is one. */
export async function recover(ctx: Ctx, run: DeployCommand, installation: Installation): Promise<void> {
  const journal = installation.journal();
  if (!journal) return;
  const counted = installation.record()?.stamp === journal.stamp;
  run.print(
    `A deploy of ${installation.id} was cut off, and is now ${counted ? 'finished' : 'rolled back'}.`,
  );
  if (!counted) undoDeploy(ctx, installation, journal);
  else if (existsSync(ctx.use('host').agentDir(installation.id))) await applyRecord(ctx, run, installation);
  else installation.saveJournal(undefined);
}

function createJournal(
  ctx: Ctx,
  { installation, previous, deployment, changes, seeds }: DeployPlan,
): DeployJournal {
  const { workspace } = deployment;
  const entry = getAgentEntry(ctx, installation.id);
  const files = [...changes, ...seeds].map(({ path, after }) => ({ path, hash: hashOf(after) }));
  const folders = [
    ...['cache', 'logs'].map((name) => join(workspace, name)),
    ...files.map(({ path }) => dirname(join(workspace, path))),
  ];
  return {
    stamp: new Date().toISOString().replaceAll(':', '-'),
    workspace,
    files,
    folders: [...new Set(folders.flatMap(missingFolders))],
    links: workspace !== entry && !existsSync(entry),
    former: previous && { bot: previous.deployment.bot, jobs: previous.deployment.jobs },
  };
}

/** It holds what will be replaced, and as much of the state as fits, in case a new script harms that. */
function backUp(
  run: DeployCommand,
  { installation, deployment, changes, seeds, kept }: DeployPlan,
  stamp: string,
): void {
  const files: Files = new Map();
  let room = MAX_SOURCE_BYTES;
  for (const path of kept) {
    const content = readIfPlain(join(deployment.workspace, path));
    if (content && content.length <= room) room -= files.set(path, content).get(path)!.length;
    else if (exists(join(deployment.workspace, path)))
      run.warn(`${path} is too large to back up, or is not a plain file.`);
  }
  for (const { path, before } of [...changes, ...seeds]) if (before) files.set(path, before);
  if (files.size === 0) return;
  writeFolder(installation, join(installation.backups, stamp), files, 0o600);
  run.print(`Backup: ${join(installation.backups, stamp)}`);
}

/** The folder appears whole, or not at all. */
function writeFolder(installation: Installation, folder: string, files: Files, mode: number): void {
  const draft = join(installation.dir, 'folder.tmp');
  for (const [path, content] of files) {
    mkdirSync(dirname(join(draft, path)), { recursive: true });
    writeFileSync(join(draft, path), content, { mode, flush: true });
  }
  mkdirSync(dirname(folder), { recursive: true });
  renameSync(draft, folder);
}

function changeWorkspace(
  ctx: Ctx,
  { installation, previous, deployment, changes, seeds }: DeployPlan,
  { workspace, folders, links }: DeployJournal,
): void {
  const entry = getAgentEntry(ctx, installation.id);
  if (exists(entry) && !existsSync(entry)) rmSync(entry);
  for (const folder of folders) {
    refuseLinks(folder, 'folder');
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }
  for (const path of previous?.deployment.immutable ?? [])
    if (!deployment.immutable.includes(path)) unlock(join(workspace, path));
  for (const { path, before, after } of [...changes, ...seeds]) {
    const file = join(workspace, path);
    if (hashOf(readLive(file)) !== hashOf(before))
      throw new Error(`${file} changed during the deploy. Try again.`);
    writeLive(file, after);
  }
  if (!links) return;
  mkdirSync(dirname(entry), { recursive: true, mode: 0o700 });
  symlinkSync(workspace, entry);
}

/** Jobs go on with the release in use until the new one has passed. */
async function smokeTest(
  run: DeployCommand,
  { installation, deployment }: DeployPlan,
  release: string,
): Promise<void> {
  const { probe } = deployment;
  if (!probe) return run.print('Smoke test: none, since the manifest lists no scripts/heartbeat.');
  run.warn(`Running ${probe.path}…`);
  const script = toScript(probe, installation.codeDir({ release, deployment }));
  const { status, alert } = await run.call<ScriptResult>('fleet.probe', { agent: installation.id, script });
  if (status === 'error') throw new Error(`The smoke test did not pass. ${alert}`);
  run.print(`Smoke test: ${status}${alert && `. ${alert}`}`);
}

/** State is never overwritten, even with its backup: a job may have written it as well as the smoke test. */
function changedState({ installation, deployment, kept }: DeployPlan, stamp: string): string {
  const backup = join(installation.backups, stamp);
  const changed = kept.filter((path) => {
    const before = readLive(join(backup, path));
    return before && hashOf(before) !== hashOf(readIfPlain(join(deployment.workspace, path)));
  });
  return changed.length > 0
    ? ` It leaves ${changed.join(', ')}, which changed meanwhile. The earlier state is in ${backup}.`
    : '';
}

/** It can be cut off and run again. A file that someone has changed since the deploy wrote it stays. */
export function undoDeploy(
  ctx: Ctx,
  installation: Installation,
  { stamp, workspace, files, folders, links }: DeployJournal,
): void {
  for (const { path, hash } of files) {
    const file = join(workspace, path);
    dropDraft(file);
    const before = readLive(join(installation.backups, stamp, path));
    const written = hash
      ? hashOf(readIfPlain(file)) === hash
      : before && !exists(file) && exists(dirname(file));
    if (written) writeLive(file, before);
  }
  for (const folder of folders.toReversed()) {
    if (isFolder(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  }
  // A new workspace that has been used since stays the agent's.
  if (links && !(folders.includes(workspace) && exists(workspace)))
    rmSync(getAgentEntry(ctx, installation.id), { force: true });
  rmSync(join(installation.releases, stamp), { recursive: true, force: true });
  lockFiles(ctx, installation);
  installation.prune();
  installation.saveJournal(undefined);
}
