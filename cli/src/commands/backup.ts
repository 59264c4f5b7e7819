import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { CliRun } from '@claw/core';
import { eachSecond, isInside, plural, resolveLinks } from '@claw/core/lib';
import { createBackup } from '../backup/create.ts';
import { isInUse, Unpacked } from '../backup/restore.ts';
import { takeHome } from '../home/gateway.ts';
import { stopGateway } from '../home/stop.ts';
import { Profile } from '../profile.ts';
import type { Session } from '../session.ts';
import type { HostCommand } from './command.ts';

export const backup: HostCommand = async (run, session) => {
  const { paths } = session.profile;
  const file = resolveLinks(resolve(run.args[0]!));
  const secrets = !!run.options.secrets;
  if (!isInUse(paths)) throw new Error(`There is nothing to back up in ${paths.home}.`);
  if (isInside(paths.home, file)) throw new Error(`A backup must be kept outside ${paths.home}.`);
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${file} is a folder. Name a file, such as ${file}/claw.tgz.`);
  if (existsSync(file)) await run.confirm(`${file} exists, and will be replaced.`);

  await session.rescueDatabase();
  const { files, skipped } = await createBackup(paths, file, { secrets, onProgress: progress(run, 'Read') });
  run.print(`Wrote ${file}: ${plural(files, 'file')}, ${mib(statSync(file).size)}. It reads back whole.`);
  run.print(
    secrets
      ? 'It holds your secrets, unencrypted.'
      : 'Keys, tokens and sign-ins are left out. --secrets adds them.',
  );
  if (!isInside(paths.home, paths.config))
    run.warn(`${paths.config} is outside the home, so it is left out.`);
  for (const problem of skipped) run.warn(`Left out: ${problem}`);
  return skipped.size > 0 ? 1 : 0;
};

export const restore: HostCommand = async (run, session) => {
  const { paths } = session.profile;
  const replaces = isInUse(paths);
  const unpacked = await Unpacked.from(resolve(run.args[0]!), paths, progress(run, 'Unpacked'));
  const made = new Date(unpacked.index.madeAt).toLocaleString();
  try {
    if (!unpacked.hasDatabase())
      run.warn('This backup has no database: no history, pairings, grants or jobs.');
    if (replaces) await run.confirm(`This stops the gateway, and returns all of ${paths.home} to ${made}.`);
    const kept = await install(unpacked, session);
    run.print(`Restored ${paths.home} as it was on ${made}.`);
    if (replaces)
      run.print(`What it replaced is in ${kept.join(' and ')}. Delete that once you are content.`);
  } finally {
    unpacked.discard();
  }

  const { secrets, values } = new Profile(paths);
  for (const name of secrets.missing(values)) run.print(`It needs a secret: claw secret set ${name}`);
  run.print('Next: claw gateway start, then claw doctor');
};

async function install(unpacked: Unpacked, session: Session): Promise<string[]> {
  await stopGateway(session);
  const unlock = await takeHome(session.profile.paths);
  try {
    return unpacked.install();
  } finally {
    unlock();
  }
}

export function progress({ warn }: CliRun, verb: string): (bytes: number) => void {
  return eachSecond((bytes) => warn(`${verb} ${mib(bytes)}…`));
}

function mib(bytes: number): string {
  return `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
