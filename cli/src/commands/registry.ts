// Looking after published packages. What a registry sends is a stranger's text, so it is printed on one line.
import type { CliRun } from '@claw/core';
import { listing, messageOf, oneLine, plural } from '@claw/core/lib';
import { RegistryApi, scopeOf } from '@claw/registry/client';
import { confirm } from '@claw/registry/client/install';
import type { Profile } from '../profile.ts';
import type { HostCommand } from './command.ts';
import { settingsOf } from './plugin-installer.ts';

/** The registry that `--registry` names, or that of the scope in the first argument, or the usual one. */
export function registryOf({ options, args: [name = ''] }: CliRun, profile: Profile): RegistryApi {
  const { scopes, url: usual } = settingsOf(profile);
  const url = (options.registry as string | undefined) ?? scopes[scopeOf(name) ?? name] ?? usual;
  if (!url) throw new Error('No registry is set. Add --registry URL.');
  return new RegistryApi(url, profile.secrets);
}

export const yank: HostCommand = async (run, { profile }) => {
  const { name, version } = specIn(run);
  if (!version) throw new Error(`Name the version too, as in ${name}@1.0.0.`);
  await registryOf(run, profile).yank(name, version, !run.options.undo);
  run.print(
    run.options.undo
      ? `${name} ${version} is available again.`
      : `Yanked ${name} ${version}. Installed copies keep working.`,
  );
};

export const revoke: HostCommand = async (run, { profile }) => {
  const [{ name, version }, api] = [specIn(run), registryOf(run, profile)];
  const standing = async (): Promise<string[]> =>
    (await api.package(name)).versions.flatMap((each) => (each.revoked === null ? each.version : []));
  const versions = version ? [version] : await standing();
  if (versions.length === 0) throw new Error(`Every version of ${name} is revoked already.`);

  if (!version && !run.options.yes) {
    await confirm(`Revoke ${plural(versions.length, 'version')} of ${name} for good?`).catch(
      (error: unknown) => {
        throw new Error(`Nothing was revoked: ${messageOf(error)}.`);
      },
    );
  }
  for (const each of versions) {
    await api.revoke(name, each, run.options.reason as string);
    run.print(`Revoked ${name} ${oneLine(each, 100)}.`);
  }
};

export const report: HostCommand = async (run, { profile }) => {
  const [{ name, version }, api] = [specIn(run), registryOf(run, profile)];
  await api.report(name, run.options.reason as string, version);
  run.print(`Reported ${name} to the admins of ${api.url}.`);
};

export const reports: HostCommand = async (run, { profile }) => {
  const api = registryOf(run, profile);
  if (run.options.dismiss) await api.dismissReports(run.options.dismiss as string);
  run.print(
    listing(await api.reports(), {
      json: !!run.options.json,
      empty: 'There are no open reports.',
      header: ['PACKAGE', 'VERSION', 'FROM', 'REASON'],
      row: ({ name, version, reporter, reason }) =>
        [name, version ?? 'all', reporter, reason].map((cell) => oneLine(cell, 500)),
    }),
  );
};

export const owners: HostCommand = (run, { profile }) => {
  const [{ name }, api] = [specIn(run), registryOf(run, profile)];
  return editList(
    run,
    async () => (await api.package(name)).owners,
    (account, isIn) => api.setOwner(name, account, isIn),
  );
};

export const team: HostCommand = (run, { profile }) => {
  const [name, api] = [run.args[0]!.replace(/^@/, ''), registryOf(run, profile)];
  return editList(
    run,
    () => api.members(name),
    (user, isIn) => api.setMember(name, user, isIn),
  );
};

/** Adds before it removes, so that one command can hand over to someone else. */
async function editList(
  { options, print }: CliRun,
  read: () => Promise<string[]>,
  set: (account: string, isIn: boolean) => Promise<unknown>,
): Promise<void> {
  const { add, remove, json } = options as { add?: string; remove?: string; json?: boolean };
  if (add) await set(add.replace(/^@/, ''), true);
  if (remove) await set(remove.replace(/^@/, ''), false);
  const accounts = (await read()).map((name) => ({ name }));
  print(listing(accounts, { json, empty: 'There is nobody.', row: ({ name }) => [oneLine(name, 100)] }));
}

function specIn({ args: [spec = ''] }: CliRun): { name: string; version?: string } {
  const [, name = spec, version] = /^(.+)@(.+)$/.exec(spec) ?? [];
  return { name, version };
}
