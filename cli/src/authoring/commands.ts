import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { CliRun } from '@claw/core';
import { columns, ifSlow, messageOf, plural } from '@claw/core/lib';
import { archiveName, type Kind, scopeOf, type Signature } from '@claw/registry/client';
import { explainFailure, confirm } from '@claw/registry/client/install';
import type { HostCommand } from '../commands/command.ts';
import { settingsOf } from '../commands/plugin-installer.ts';
import type { Profile } from '../profile.ts';
import { buildPlugin, needsBuild, writeDist } from '@claw/registry/build';
import { INSTALL_DIR } from '../install.ts';
import type { Destination } from './destination.ts';
import { SIGNING_KEY } from './keys.ts';
import { type Packed, type PackFlags, prepare } from './prepare.ts';
import { type ClawHubFlags, DROPPED_BY_CLAWHUB, toClawHub } from './to-clawhub.ts';
import { toIndex } from './to-index.ts';
import { toRegistry } from './to-registry.ts';

interface Flags extends PackFlags, ClawHubFlags {
  out?: string;
  index?: string;
  clawhub?: boolean;
}

export const build: HostCommand = async ({ args: [given = '.'], print }) => {
  const folder = resolve(given);
  await explainFailure(folder, 'built', async () => {
    if (!needsBuild(folder)) throw new Error('it has no src/manifest.ts');
    print(writeDist(folder, await buildPlugin(folder, INSTALL_DIR)));
  });
};

export function pack(kind: Kind): HostCommand {
  return async (run: CliRun<Flags>, { profile }) => {
    const { registry, out = '.' } = run.options;
    const packed = await prepare(kind, run, profile);
    if (registry) {
      await toRegistry(registry, profile.secrets)
        .check(packed)
        .catch((error: unknown) => run.warn(`warning: ${messageOf(error)}`));
    }
    const { name, version } = packed.metadata;
    const file = join(resolve(out), `${archiveName(name, version)}.tgz`);
    mkdirSync(out, { recursive: true });
    writeFileSync(file, packed.tarball);
    run.print(`${summary(packed)}\n${file}`);
  };
}

export function publish(kind: Kind): HostCommand {
  return async (run: CliRun<Flags>, { profile }) => {
    const { dryRun, clawhub } = run.options;
    const packed = await prepare(kind, run, profile, clawhub ? DROPPED_BY_CLAWHUB : []);
    const title = `${packed.metadata.name} ${packed.metadata.version}`;
    run.print(summary(packed));
    if (dryRun) run.print(fileList(packed));

    await explainFailure(title, 'published', async () => {
      const destination = destinationOf(packed, run, profile);
      const current =
        destination &&
        (await ifSlow(run.warn, `Asking ${destination.name}`, async () => destination.check(packed)));
      if (current) await confirmKey(current, packed, run);
      if (dryRun) return run.print('Nothing was published: this was a dry run.');
      if (!destination) throw nowhere(kind);
      const next = await ifSlow(run.warn, `Sending it to ${destination.name}`, async () =>
        destination.send(packed),
      );
      run.print(`Published ${title} to ${destination.name}.\n${next}`);
    });
  };
}

/** With no flag, a package goes to the registry that it would be installed from. */
function destinationOf({ metadata }: Packed, run: CliRun<Flags>, profile: Profile): Destination | undefined {
  const { index, clawhub, registry } = run.options;
  if (index && (clawhub || registry)) throw new Error('--index is a destination of its own. Name only one.');
  if (index) return toIndex(index, resolve(run.args[0] ?? '.'));
  const settings = settingsOf(profile);
  if (clawhub) return toClawHub(registry ?? settings.clawhub, run, profile.secrets);
  const url = registry ?? settings.scopes[scopeOf(metadata.name) ?? ''] ?? settings.url;
  return url ? toRegistry(url, profile.secrets) : undefined;
}

function fileList({ files }: Packed): string {
  return columns([...files.keys()].toSorted().map((path) => ['', path, `${files.get(path)!.length} B`]));
}

function nowhere(kind: Kind): Error {
  const otherwise =
    kind === 'skill'
      ? 'With no server, use --index FOLDER for any web host, or --clawhub.'
      : 'With no server, share the tarball from `claw plugin pack`.';
  return new Error(`no registry is set. Add --registry URL. ${otherwise}`);
}

function summary({ metadata: { name, version }, files, tarball, digest, signature }: Packed): string {
  return [
    `${name} ${version}: ${plural(files.size, 'file')}, ${Math.ceil(tarball.length / 1024)} KiB`,
    `  digest     ${digest}`,
    `  signed by  ${signature?.key ?? 'a key that will be made when you publish'}`,
  ].join('\n');
}

/** A new machine, or CI without the team's key, would otherwise stop the update for every user. */
async function confirmKey(
  { maintainers }: Signature,
  { signature }: Packed,
  run: CliRun<Flags>,
): Promise<void> {
  if (signature && maintainers.includes(signature.key)) return;
  run.warn('The published version does not know this signing key, so each user would have to accept it.');
  run.warn(`To sign as a maintainer, set ${SIGNING_KEY} to their key.`);
  if (!run.options.dryRun && !run.options.yes) await confirm('Publish with this key?');
}
