import type { CliRun } from '@claw/core';
import { ifSlow, listing, messageOf, oneLine } from '@claw/core/lib';
import isLower from 'semver/functions/lt.js';
import validVersion from 'semver/functions/valid.js';
import { registryUrl } from '../api.ts';
import type { Options, Verb } from '../declarations.ts';
import { advisoryFor, releaseOf } from '../sources/index.ts';
import { boundRegistry, parseSpec } from '../sources/spec.ts';
import type { Source } from '../sources/types.ts';
import { explainFailure, confirm } from './dialog.ts';
import type { Installer } from './installer.ts';
import { fetchCandidate, findObjection, type Proposal } from './proposal.ts';
import { changeLines, diffOf, needsAsking, describeProposal, titleOf } from './review.ts';
import type { Install } from './installed-packages.ts';

type Run = CliRun<Options>;
type Command = (run: Run, installer: Installer) => Promise<number | void>;

async function install(run: Run, installer: Installer): Promise<void> {
  const { cwd, options } = run;
  const spec = run.args[0]!;
  const source = parseSpec(options.link ? spec.replace(/^(?![./~])/, './') : spec, installer.market, {
    cwd,
    ...options,
  });
  await explainFailure(spec, 'installed', async () => {
    const proposal = await ifSlow(run.warn, 'Fetching and checking it', () =>
      installer.propose(options.link && source.type === 'file' ? { ...source, type: 'link' } : source),
    );
    if (!options.dryRun && installer.isInstalled(proposal, proposal.current)) {
      return run.print(`${titleOf(proposal.name, proposal.version)} is installed already.`);
    }
    await offer(run, installer, proposal, () => true);
  });
}

/** One package's trouble does not hold up the others. */
async function update(run: Run, installer: Installer): Promise<number> {
  const names = run.args[0] ? [installer.find(run.args[0])[0]] : [...installer.installs.read().keys()];
  if (names.length === 0) run.print(`No ${installer.market.kind}s are installed.`);
  let code = 0;
  for (const name of names) {
    await explainFailure(name, 'updated', () => updateOne(run, installer, name)).catch((error: unknown) => {
      run.warn(`claw: ${messageOf(error)}`);
      code = 1;
    });
  }
  return code;
}

async function updateOne(run: Run, installer: Installer, name: string): Promise<void> {
  const [, [current]] = installer.find(name);
  await installer.rebuild(current.source, run);
  if (current.source.type === 'link') return run.print(`${name} is a link, so it is always up to date.`);
  const release = await ifSlow(run.warn, `Looking up ${name}`, () =>
    releaseOf(sourceOf(current, run, installer), installer.market),
  );
  const { version, latest } = release;
  const beyond = isBefore(current.version, latest)
    ? ` ${latest} is outside its range: install it by name.`
    : '';
  const upToDate = `${titleOf(name, current.version)} is up to date.${beyond}`;
  if (version && validVersion(current.version) && !isBefore(current.version, version)) {
    if (version !== current.version) await refuseRevoked(name, current, run, installer);
    return run.print(upToDate);
  }

  const proposal = await ifSlow(run.warn, `Fetching and checking ${name}`, () => installer.propose(release));
  if (proposal.name !== name)
    throw new Error(`its source now holds ${proposal.name}. Install that by itself`);
  if (proposal.digest === current.digest && !version) return run.print(upToDate);
  if (isBefore(proposal.version, current.version)) {
    throw new Error(
      `its source now holds ${proposal.version}, an older version. Install it again if you want that`,
    );
  }
  await offer(run, installer, proposal, needsAsking);
}

/** Shows a package and what it brings along, asks, and installs. */
async function offer(
  run: Run,
  installer: Installer,
  root: Proposal,
  asks: (one: Proposal) => boolean,
): Promise<void> {
  const { options, print } = run;
  const proposals = await ifSlow(run.warn, 'Fetching what it needs', () => installer.plan(root));
  for (const proposal of proposals) {
    print(describeProposal(proposal));
    if (options.diff) print(diffOf(proposal));
  }
  for (const proposal of proposals) {
    const reason = findObjection(proposal, options);
    if (reason) throw new Error(proposal === root ? reason : `it needs ${proposal.name}, and ${reason}`);
  }
  if (options.dryRun) return print('Nothing was installed: this was a dry run.');
  if (!options.yes && proposals.some(asks))
    await confirm(proposals.length > 1 ? 'Install them?' : 'Install it?');

  const notes = await ifSlow(run.warn, 'Installing', () => installer.install(proposals));
  for (const { name, version } of proposals) print(`Installed ${titleOf(name, version)}.`);
  notes.forEach((note) => run.warn(note));
}

/** What `info` prints of a package that is not here. */
export async function preview(
  spec: string,
  source: Source,
  installer: Installer,
  json?: boolean,
): Promise<string> {
  const proposal = await explainFailure(spec, 'shown', () => installer.propose(source));
  const { name, version, metadata, digest, signature, scan, abilities } = proposal;
  const facts = {
    name,
    version,
    description: metadata.description,
    source,
    digest,
    signature,
    scan,
    abilities,
  };
  return json ? JSON.stringify(facts, undefined, 2) : describeProposal(proposal);
}

async function rollback(run: Run, installer: Installer): Promise<void> {
  const [name, [, previous]] = installer.find(run.args[0]!);
  if (previous) await refuseRevoked(name, previous, run, installer);
  const notes = await installer.rollback(name);
  run.print(`Rolled ${name} back to ${previous!.version || 'the earlier copy'}.`);
  notes.forEach((note) => run.warn(note));
}

/** Going back must work with no network, so a source that cannot be reached is no obstacle. */
async function refuseRevoked(name: string, one: Install, run: Run, installer: Installer): Promise<void> {
  const source = sourceOf(one, run, installer);
  const advisory = await advisoryFor(source, one.version, installer.market).catch(() => undefined);
  if (advisory?.problem !== 'revoked') return;
  throw new Error(
    `${titleOf(name, one.version)} was revoked: ${oneLine(advisory.detail, 300)}. Install another version`,
  );
}

async function remove(run: Run, installer: Installer): Promise<void> {
  const [name] = installer.find(run.args[0]!);
  const notes = await installer.remove(name);
  run.print(`Removed ${name}.`);
  notes.forEach((note) => run.warn(note));
}

async function outdated(run: Run, installer: Installer): Promise<number> {
  const rows: Record<'name' | 'current' | 'wanted' | 'latest', string>[] = [];
  let code = 0;
  for (const [name, [current]] of installer.installs.read()) {
    if (current.source.type === 'link') continue;
    try {
      const newer = await newerThan(current, sourceOf(current, run, installer), installer);
      if (newer) rows.push({ name, current: current.version, ...newer });
    } catch (error) {
      run.warn(`claw: ${name} could not be checked: ${messageOf(error)}`);
      code = 1;
    }
  }
  const empty = code === 0 ? `Every ${installer.market.kind} is up to date.` : 'No newer version was found.';
  const header = ['NAME', 'CURRENT', 'WANTED', 'LATEST'];
  run.print(listing(rows, { json: run.options.json, empty, header, row: (row) => Object.values(row) }));
  return code;
}

async function newerThan(
  current: Install,
  source: Source,
  { market }: Installer,
): Promise<{ wanted: string; latest: string } | undefined> {
  const release = await releaseOf(source, market);
  if (release.version) {
    const { version: wanted, latest = wanted } = release;
    return isBefore(current.version, latest) ? { wanted, latest } : undefined;
  }
  const { digest, version } = await fetchCandidate(release, market);
  const wanted = version === current.version ? 'changed files' : version;
  return digest === current.digest ? undefined : { wanted, latest: wanted };
}

/** Exits with 1 unless all is well. A yanked version is only mentioned. */
async function audit(run: Run, installer: Installer): Promise<number> {
  const { installs, market } = installer;
  const installed = installs.read();
  const rows: Record<'name' | 'version' | 'problem' | 'detail', string>[] = [];
  for (const [name, [current]] of installed) {
    const { version } = current;
    const changes = changeLines(installs.tampering(current)).join('; ');
    if (changes) rows.push({ name, version, problem: 'tampered', detail: `${changes}. Install it again` });
    const advisory = await advisoryFor(sourceOf(current, run, installer), version, market).catch(
      (error: unknown) => ({
        problem: 'unchecked',
        detail: messageOf(error),
      }),
    );
    if (advisory)
      rows.push({ name, version, problem: advisory.problem, detail: oneLine(advisory.detail, 500) });
  }
  const empty = `Nothing is wrong with the installed ${market.kind}s (${installed.size} checked).`;
  run.print(listing(rows, { json: run.options.json, empty, row: (row) => Object.values(row) }));
  return rows.some(({ problem }) => problem !== 'yanked') ? 1 : 0;
}

/** `--registry` stands in for the registry that a package came from, as after a move, unless its scope is bound. */
function sourceOf({ source }: Install, { options }: Run, { market }: Installer): Source {
  if (source.type !== 'registry') return source;
  return {
    ...source,
    url: registryUrl(boundRegistry(source.name, market) ?? options.registry ?? source.url),
  };
}

function isBefore(version: string, other: string | undefined): boolean {
  return !!validVersion(version) && !!validVersion(other) && isLower(version, other!);
}

export const commands: Record<Verb, Command> = { install, update, rollback, remove, outdated, audit };
