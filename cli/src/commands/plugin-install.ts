import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { CliRun } from '@claw/core';
import type { Options, Verb } from '@claw/registry/client/declarations';
import { explainFailure, commands, pluginId } from '@claw/registry/client/install';
import { needsBuild } from '@claw/registry/build';
import { enablePlugin } from '../operations/plugin.ts';
import type { FoundPackage } from '../packages.ts';
import type { Profile } from '../profile.ts';
import type { Session } from '../session.ts';
import type { HostCommand } from './command.ts';
import { build, pluginInstaller } from './plugin-installer.ts';

export function command(verb: Verb): HostCommand {
  if (verb === 'install') return install;
  if (verb === 'remove') return remove;
  return (run, session) => {
    const own = session.profile.packages.find(({ id, bundled }) => bundled && id === run.args[0]);
    if (own) throw new Error(`${own.id} comes with claw, and its version changes only with claw's.`);
    const args = run.args.map((name) => installedId(session.profile, name));
    return commands[verb]({ ...run, args }, pluginInstaller(session));
  };
}

/** The plugin that comes with claw under this name. `telegram` will do for `channel-telegram`. */
export function firstParty({ packages, optional }: Profile, name: string): FoundPackage | undefined {
  const ids = ['', 'channel-', 'model-', 'tool-'].map((prefix) => prefix + pluginId(name));
  const own = [...packages.filter(({ bundled }) => bundled), ...optional];
  return ids.flatMap((id) => own.find((found) => found.id === id) ?? [])[0];
}

/** An optional plugin answers to the short name that installed it. */
export function installedId(profile: Profile, name: string): string {
  const isExact = profile.packages.some(({ id }) => id === pluginId(name));
  const own = isExact ? undefined : firstParty(profile, name);
  return own?.notice ? own.id : pluginId(name);
}

async function install(run: CliRun<Options>, session: Session): Promise<number | void> {
  const { profile } = session;
  const { registry, link, dryRun } = run.options;
  const spec = run.args[0]!;
  const folder = resolve(run.cwd, spec);
  const isHere = !registry && existsSync(join(folder, 'package.json'));

  const own = registry || link || isHere ? undefined : firstParty(profile, spec);
  if (own?.notice) return commands.install({ ...run, args: [own.dir] }, pluginInstaller(session));
  if (own && !profile.isEnabled(own) && !dryRun) return run.print(enablePlugin(profile, own.id));
  if (own) return run.print(`${own.id} ${own.version} comes with claw, so there is nothing to install.`);

  const mustBuild = needsBuild(folder) && (isHere || /^[./]/.test(spec));
  const args = mustBuild ? [await explainFailure(spec, 'installed', () => build(run, folder))] : run.args;
  return commands.install({ ...run, args }, pluginInstaller(session));
}

/** It also takes a plugin that the lockfile does not know, so that any broken one can be removed. */
async function remove(run: CliRun<Options>, session: Session): Promise<number | void> {
  const installer = pluginInstaller(session);
  const id = installedId(session.profile, run.args[0]!);
  const plugin = session.profile.packages.find((found) => found.id === id);
  if (plugin?.bundled)
    throw new Error(`${id} comes with claw. Turn it off with \`claw plugin disable ${id}\`.`);
  if (!plugin) return commands.remove(run, installer);
  await installer.remove(id);
  run.print(`Removed ${id}.`);
}
