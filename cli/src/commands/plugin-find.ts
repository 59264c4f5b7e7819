import type { CliRun } from '@claw/core';
import { listing, oneLine } from '@claw/core/lib';
import type { Options } from '@claw/registry/client/declarations';
import { abilityLines, describeSource, type Installer, labelled } from '@claw/registry/client/install';
import { parseSpec, preview, search as searchRegistry, table } from '@claw/registry/client/install';
import type { FoundPackage } from '../packages.ts';
import type { HostCommand } from './command.ts';
import { firstParty, installedId } from './plugin-install.ts';
import { abilitiesOf, pluginInstaller } from './plugin-installer.ts';

export const search: HostCommand = async ({ args, options, print }, session) => {
  const { registry, json } = options as Options;
  const limit = Number(options.limit);
  const { packages, optional } = session.profile;
  const words = args.join(' ').toLowerCase().split(/\s+/);
  const own = [...packages, ...optional]
    .filter(({ bundled }) => bundled && !registry)
    .filter(({ id, description }) =>
      words.every((word) => `${id} ${description}`.toLowerCase().includes(word)),
    )
    .map(({ id, version, description, notice }) => ({
      name: id,
      version,
      description,
      source: notice ? 'optional' : 'bundled',
    }));
  const found = await searchRegistry(args.join(' '), { limit, registry }, pluginInstaller(session).market);
  // With no --registry, `install` takes such a name for the plugin that comes with claw.
  const installable = found.filter(({ name }) => registry || !firstParty(session.profile, name));
  const hits = [...own, ...installable.map((hit) => ({ ...hit, source: 'registry' }))];
  print(
    listing(hits.slice(0, limit), {
      json,
      empty: 'No plugin matches.',
      row: ({ name, version = '', source, description }) => [
        name,
        version,
        source,
        oneLine(description, 100),
      ],
    }),
  );
};

export const info: HostCommand = async (run: CliRun<Options>, session) => {
  const { profile } = session;
  const { registry, json } = run.options;
  const installer = pluginInstaller(session);
  const spec = run.args[0]!;
  const here =
    profile.packages.find(({ id }) => id === installedId(profile, spec)) ?? firstParty(profile, spec);
  if (here && !registry) return run.print(describe(here, installer, json));

  const source = parseSpec(spec, installer.market, { cwd: run.cwd, registry });
  run.print(await preview(spec, source, installer, json));
};

function describe(plugin: FoundPackage, { installs }: Installer, json?: boolean): string {
  const { id: name, version, description, dir: path, bundled } = plugin;
  const [current, previous] = installs.read().get(name) ?? [];
  const abilities = current?.abilities ?? abilitiesOf(plugin.manifest);
  const { source, digest, keys } = current ?? {};
  const facts = { name, version, description, path, bundled, source, digest, keys, abilities };
  if (json) return JSON.stringify({ ...facts, previous: previous?.version }, undefined, 2);

  const rows = table([
    ['Source', source ? describeSource(source) : bundled ? 'it comes with claw' : 'it was put there by hand'],
    ['Folder', path],
    ...labelled(
      'Optional',
      bundled && plugin.notice ? [`It runs only once installed. ${plugin.notice}`] : [],
    ),
    ...labelled('Digest', digest ? [digest] : []),
    ...labelled('Pinned keys', keys ?? []),
    ...labelled('Adds', abilityLines(abilities)),
    ...labelled('Before', previous ? [previous.version] : []),
  ]);
  return `${name} ${version}  ${oneLine(description, 200)}\n${rows}`;
}
