import { resolve } from 'node:path';
import type { OperationCaller } from '@claw/core';
import { columns, ifSlow } from '@claw/core/lib';
import { type Kind, scopeOf, type Signature } from '@claw/registry/client';
import { explainFailure } from '@claw/registry/client/install';
import type { Destination } from './destination.ts';
import { SIGNING_KEY } from './keys.ts';
import { describePackage, type Packed, packFolder, type PackInput, summarise } from './pack.ts';
import type { Ctx } from './terminal.ts';
import { type ClawHubFlags, DROPPED_BY_CLAWHUB, toClawHub } from './to-clawhub.ts';
import { toIndex } from './to-index.ts';
import { toRegistry } from './to-registry.ts';

/** Without this question, a new machine or CI without the team's key would stop the update for every user. */
const UNKNOWN_KEY = `The published version does not know this signing key, so each user would have to accept it.
To sign as a maintainer, set ${SIGNING_KEY} to their key.`;

interface PublishInput extends PackInput, ClawHubFlags {
  registry?: string;
  index?: string;
  clawhub?: boolean;
}

export async function publish(
  ctx: Ctx,
  kind: Kind,
  input: PublishInput,
  caller: OperationCaller,
): Promise<string> {
  const { dryRun, clawhub } = input;
  const { print, warn } = caller;
  const packed = await packFolder(ctx, kind, input, caller, clawhub ? DROPPED_BY_CLAWHUB : []);
  const title = `${packed.metadata.name} ${packed.metadata.version}`;
  print(describePackage(summarise(packed)));
  if (dryRun) print(listFiles(packed));

  return explainFailure(title, 'published', async () => {
    const destination = chooseDestination(ctx, packed, input, caller);
    const current =
      destination &&
      (await ifSlow(warn, `Asking ${destination.name}`, async () => destination.check(packed)));
    if (current && !isMaintainer(packed, current))
      await (dryRun ? warn(UNKNOWN_KEY) : caller.confirm(UNKNOWN_KEY));
    if (dryRun) return 'Nothing was published: this was a dry run.';
    if (!destination) throw noDestination(kind);
    const next = await ifSlow(warn, `Sending it to ${destination.name}`, async () =>
      destination.send(packed),
    );
    return `Published ${title} to ${destination.name}.\n${next}`;
  });
}

/** With no flag, a package goes to the registry that it would be installed from. */
function chooseDestination(
  { config: { registry: settings }, secrets }: Ctx,
  { metadata }: Packed,
  input: PublishInput,
  { cwd, warn }: OperationCaller,
): Destination | undefined {
  const { dir, index, clawhub, registry } = input;
  if (index && (clawhub || registry)) throw new Error('--index is a destination of its own. Name only one.');
  if (index) return toIndex(resolve(cwd, index), resolve(cwd, dir));
  if (clawhub) return toClawHub(registry ?? settings.clawhub, input, secrets, warn);
  const url = registry ?? settings.scopes[scopeOf(metadata.name) ?? ''] ?? settings.url;
  return url ? toRegistry(url, secrets) : undefined;
}

function isMaintainer({ signature }: Packed, { maintainers }: Signature): boolean {
  return !!signature && maintainers.includes(signature.key);
}

function listFiles({ files }: Packed): string {
  return columns([...files.keys()].toSorted().map((path) => ['', path, `${files.get(path)!.length} B`]));
}

function noDestination(kind: Kind): Error {
  const otherwise =
    kind === 'skill'
      ? 'With no server, use --index FOLDER for any web host, or --clawhub.'
      : 'With no server, share the tarball from `claw plugin pack`.';
  return new Error(`no registry is set. Add --registry URL. ${otherwise}`);
}
