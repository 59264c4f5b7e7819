import { existsSync, globSync, realpathSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { columns, expandHome, messageOf } from '@claw/core/lib';
import { userName } from '@claw/core/lib/system';
import { findBrokenScripts } from './broken-scripts.ts';
import { warnOfOrphans } from './orphans.ts';
import { refuse } from './refusal.ts';
import { MANIFEST, readDeclaration } from './declaration.ts';
import { bootstrap } from './example-files.ts';
import { install, recover } from './install.ts';
import { resolveWorkspace } from './workspace-location.ts';
import { changesNothing, type DeployInputs, inspect, makePlan, type DeployPlan } from './plan.ts';
import { needsConsent, preview } from './preview.ts';
import type { Declaration } from './schema.ts';
import { applyRecord } from './apply-record.ts';
import type { Ctx, DeployCommand } from './context.ts';
import { withDeployLock, type DeployedJob, Installation } from './installation.ts';
import { locateSource } from './source.ts';

export async function deploy(ctx: Ctx, given: DeployCommand): Promise<void> {
  const host = ctx.use('host');
  const run: DeployCommand = { ...given, print: (text) => given.print(host.redact(text)) };
  const dirs = findSourceFolders(run);
  if (run.options.bootstrapConfigs) return bootstrapAll(run, dirs);
  if (run.options.all) return deployAll(ctx, run, dirs);

  const dir = dirs[0]!;
  const declared = readDeclaration(ctx, dir);
  const installation = new Installation(ctx, declared.agent_id);
  if (!installation.journal()) return withDeployLock(ctx, () => deployOne(ctx, run, dir, declared));
  if (run.options.dryRun)
    throw new Error(
      `A deploy of ${installation.id} has not finished. Deploy without --dry-run, which mends that first.`,
    );
  await withDeployLock(ctx, () => recover(ctx, run, installation));
  if (!(await deployAfresh(run, dir))) throw new Error(`${installation.id} was not deployed.`);
}

/** As a command of its own, which sees config.yaml as the work so far has left it. Returns whether it worked. */
async function deployAfresh({ options, assumeYes, claw }: DeployCommand, dir: string): Promise<boolean> {
  const given = Object.entries({ ...options, all: false, yes: assumeYes }).filter(
    ([, value]) => value === true,
  );
  const flags = given.map(([name]) => `--${name.replace(/[A-Z]/, '-$&').toLowerCase()}`);
  return (await claw('deploy', dir, ...flags)) === 0;
}

async function deployAll(ctx: Ctx, run: DeployCommand, dirs: string[]): Promise<void> {
  const folderOf = new Map<string, string>();
  const failed: string[] = [];
  for (const dir of dirs) {
    try {
      const id = readDeclaration(ctx, dir).agent_id;
      if (folderOf.has(id))
        throw new Error(`${dir} has the agent_id ${id}, as ${folderOf.get(id)} does. Change one.`);
      folderOf.set(id, dir);
      if (!(await deployAfresh(run, dir))) failed.push(dir);
    } catch (error) {
      run.warn(`claw: ${ctx.use('host').redact(messageOf(error))}`);
      failed.push(dir);
    }
    run.print('');
  }
  warnOfOrphans(ctx, run.warn);
  if (failed.length > 0) throw new Error(`${failed.length} of ${dirs.length} failed: ${failed.join(', ')}`);
}

function findSourceFolders({ cwd, options: { dir: given = '.', all } }: DeployCommand): string[] {
  const path = resolve(cwd, expandHome(given));
  if (!existsSync(path))
    throw new Error(`${path} does not exist. \`claw agent new NAME --source DIR\` makes a source folder.`);
  const dir = realpathSync.native(path.endsWith(`/${MANIFEST}`) ? dirname(path) : path);
  const manifests = (pattern: string): string[] => globSync(`${pattern}${MANIFEST}{,.example}`, { cwd: dir });
  if (manifests('').length > 0) return [dir];

  const below = new Set(
    manifests('{*,agents/*}/').map((name) => realpathSync.native(join(dir, dirname(name)))),
  );
  if (below.size === 0) throw new Error(`There is no ${MANIFEST} in ${dir}, or in a folder of it.`);
  if (!all) throw new Error(`${dir} is a folder of agents. Name one of them, or add --all.`);
  return [...below].toSorted();
}

function bootstrapAll({ options, print }: DeployCommand, dirs: string[]): void {
  if (options.dryRun) throw new Error('--bootstrap-configs writes files, so it cannot go with --dry-run.');
  const made = dirs.flatMap(bootstrap);
  for (const path of made) print(`Created ${path}`);
  print(
    made.length > 0
      ? 'Put in the real values, delete the first line of each, and deploy.'
      : 'Every example has its real file already.',
  );
}

async function deployOne(ctx: Ctx, run: DeployCommand, dir: string, declared: Declaration): Promise<void> {
  const id = declared.agent_id;
  const source = locateSource(dir);
  const writable = await run.call<string[]>('fleet.writable');
  const facts = { source, declared, writable, status: await inspect(source, writable) };
  run.print(banner(ctx, facts));
  const plan = makePlan(ctx, run, facts);
  const { installation, deployment } = plan;
  const idle = changesNothing(plan);
  if (!idle && !run.options.allowBroken) {
    const fix = 'Mend them, and deploy again. If they do run, add --allow-broken.';
    refuse('These scripts would fail at their first run:', findBrokenScripts(plan, writable), fix);
  }
  preview(plan).forEach(run.print);
  if (plan.adopts)
    run.print(`  ${id} will be able to read and change all that is in ${deployment.workspace}.`);
  if (!idle && deployment.jobs.length > 0) run.print(columns(deployment.jobs.map(jobRow)));
  if (!idle) warnOfScriptsInTurns(run, declared, deployment.jobs);
  if (run.options.dryRun)
    return run.print(idle ? `${id} is up to date.` : 'This was a dry run, so nothing was changed.');

  if (!idle) {
    await obtainConsent(run, plan);
    await install(ctx, run, plan);
  }
  await applyRecord(ctx, run, installation);
  run.print(idle ? `${id} is up to date.` : `Deployed ${id}.`);
}

/** A deploy writes only to the machine that it runs on, which is easy to forget. */
function banner(ctx: Ctx, { declared, source: { dir, library }, status }: DeployInputs): string {
  const rows = [
    ['source', `${dir} (${status?.commit ?? 'not in git, so it is not checked for stray changes'})`],
    ...(library ? [['library', library]] : []),
    ['host', `${userName()}@${hostname()}, this machine`],
    ['target', resolveWorkspace(ctx, declared)],
  ];
  const lines = rows.map(([label, value]) => `  ${label!.padEnd(7)} ${value}`);
  return [`Deploying ${declared.agent_id}`, ...lines].join('\n');
}

function jobRow({ name, cron, timeZone, command }: DeployedJob): string[] {
  return ['  job   ', name, `${cron} ${timeZone}`, command ? `script ${command.path}` : 'agent turn'];
}

/** A message that was meant as a command, and is not written as one, would cost a model call at each run. */
function warnOfScriptsInTurns(run: DeployCommand, { scripts }: Declaration, jobs: DeployedJob[]): void {
  for (const { name, message } of jobs) {
    const script = scripts.find((path) => message?.includes(path));
    if (script)
      run.warn(
        `The job ${name} is an agent turn, so the model decides what to do with ${script}. To run it with no model, write only: run ${script}`,
      );
  }
}

async function obtainConsent(run: DeployCommand, plan: DeployPlan): Promise<void> {
  if (run.options.yesUpdates || !needsConsent(plan)) return;
  await run.confirm(`These are the changes to ${plan.installation.id}.`).catch((error: unknown) => {
    throw new Error('Nothing was changed. To accept the changes without being asked, add --yes-updates.', {
      cause: error,
    });
  });
}
