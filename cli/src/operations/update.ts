// This replaces the files that it runs from, so it imports nothing once it has begun.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { OperationCaller } from '@claw/core';
import { messageOf, shellQuote } from '@claw/core/lib';
import { inTempDir } from '@claw/registry/client/install';
import { createBackup } from '../backup/create.ts';
import type { HomeStatus } from '../home/home-server.ts';
import { stopGateway } from '../home/stop.ts';
import { INSTALL_DIR, VERSION } from '../install.ts';
import { configArguments, type Paths } from '../paths.ts';
import { runTool } from '../run-tool.ts';
import type { CommandSession } from '../command-session.ts';
import { clone } from '../update/clone.ts';
import type { Installation } from '../update/installation.ts';
import { npmPackage } from '../update/package.ts';
import { progress } from './backup.ts';
import type { HandlersOf, updateOperations } from './declarations.ts';

export default function operations(session: CommandSession): HandlersOf<typeof updateOperations> {
  return {
    update({ source, dryRun, rollback }, caller) {
      session.checkConfig();
      const installation = (existsSync(join(INSTALL_DIR, '.git')) ? clone : npmPackage)(INSTALL_DIR);
      if (rollback) return rollBack(caller, session, installation);

      return inTempDir(async (scratch) => {
        const candidate = await installation.prepare(scratch, source, caller.warn);
        if (!candidate) return `claw ${VERSION} is up to date.`;

        const { paths } = session.profile;
        caller.warn('Checking your plugins and settings against it…');
        await checkPlugins(candidate.dir, paths);
        const version = await clawIn(candidate.dir, paths, '--version');
        const offer = `claw ${version} can replace ${VERSION}, and all your plugins fit it.\n${candidate.description}`;
        if (dryRun) return offer;
        await caller.confirm(offer);
        await switchOver(caller, session, installation, () => candidate.apply());
        return `Updated to claw ${version}. \`claw update --rollback\` goes back.`;
      }, installation.scratchIn);
    },
  };
}

/** Backs the home up, puts the new version in place, and goes back if that does not run. */
async function switchOver(
  { warn }: OperationCaller,
  session: CommandSession,
  installation: Installation,
  apply: () => Promise<void>,
): Promise<void> {
  const { paths } = session.profile;
  warn(`Backing up to ${backupOf(paths)}…`);
  await session.rescueDatabase();
  const options = { secrets: false, onProgress: progress(warn, 'Read') };
  const { skipped } = await createBackup(paths, backupOf(paths), options);
  for (const problem of skipped) warn(`Left out: ${problem}`);

  const gateway = await stopAndDescribe(session);
  warn('Switching over…');
  await apply().catch(async (error: unknown) => {
    await resume(session, gateway);
    throw error;
  });
  try {
    await resume(session, gateway);
  } catch (error) {
    warn(`${messageOf(error)}\nGoing back to ${VERSION}…`);
    await goBack(session, installation, gateway);
    throw new Error(`The update failed, and claw ${VERSION} is back.`, { cause: error });
  }
}

async function rollBack(
  caller: OperationCaller,
  session: CommandSession,
  installation: Installation,
): Promise<string> {
  if (!(await installation.canRollBack())) throw new Error('There is no earlier version to go back to.');
  await caller.confirm(
    `This goes back from claw ${VERSION} to the version before it. Your data stays as it is.`,
  );
  await goBack(session, installation, await stopAndDescribe(session));
  return `Went back to claw ${await clawIn(INSTALL_DIR, session.profile.paths, '--version')}.`;
}

async function stopAndDescribe(session: CommandSession): Promise<HomeStatus | undefined> {
  const holder = await session.client.status();
  return (await stopGateway(session)) && holder;
}

/** The data is not put back unasked, since messages may have arrived since the backup. */
async function goBack(
  session: CommandSession,
  installation: Installation,
  gateway?: HomeStatus,
): Promise<void> {
  await stopGateway(session);
  await installation.rollBack();
  await resume(session, gateway).catch((error: unknown) => {
    const restore = shellQuote('claw', 'restore', backupOf(session.profile.paths));
    const fix = `If the newer version changed a stored format, put your data back with: ${restore}`;
    throw new Error(`The earlier version is back, but does not run. ${messageOf(error)}\n${fix}`, {
      cause: error,
    });
  });
}

/** Throws if the other version would disable a plugin that runs now. It runs none of them. */
async function checkPlugins(other: string, paths: Paths): Promise<void> {
  const pluginsOf = async (dir: string): Promise<{ name: string; reason?: string }[]> =>
    JSON.parse(await clawIn(dir, paths, 'plugin', 'list', '--json'));
  const [now, then] = await Promise.all([pluginsOf(INSTALL_DIR), pluginsOf(other)]);
  const broken = then.filter(
    ({ name, reason }) => reason && !now.find((plugin) => plugin.name === name)?.reason,
  );
  if (broken.length === 0) return;
  throw new Error(
    [
      'Nothing was changed, because the new version would disable:',
      ...broken.map(({ name, reason }) => `  ${name}: ${reason}`),
      'Update each with `claw plugin update NAME`, or turn it off with `claw plugin disable NAME`, then try again.',
    ].join('\n'),
  );
}

/** Starts the gateway on the code that is now in place, if one ran before. Throws if it runs worse than that one. */
async function resume(
  { client, profile: { paths } }: CommandSession,
  before: HomeStatus | undefined,
): Promise<void> {
  if (!before) {
    // It opens the store, so it shows whether this version can read the home.
    await clawIn(INSTALL_DIR, paths, 'receipts', '--limit', '1');
    return;
  }
  const port = before.portFlag === undefined ? [] : ['--port', String(before.portFlag)];
  await clawIn(INSTALL_DIR, paths, 'gateway', 'start', ...port);
  const gateway = await client.readyGateway();
  if (!gateway) throw new Error('The gateway ended as soon as it had started.');
  const [broken] = gateway.broken.filter(({ id }) => !before.broken.some((known) => known.id === id));
  if (broken) throw new Error(`Plugin ${broken.id} is disabled: ${broken.problem}`);
}

function clawIn(dir: string, paths: Paths, ...args: string[]): Promise<string> {
  const profile = configArguments(paths);
  const env = { ...process.env, CLAW_HOME: paths.home };
  return runTool(process.execPath, [join(dir, 'cli/bin/claw.js'), ...args, ...profile], { env, cwd: '/' });
}

function backupOf({ state }: Paths): string {
  return join(state, 'backups/before-update.tgz');
}
