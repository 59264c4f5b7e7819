import { resolve as resolvePath } from 'node:path';
import type { SkillRequest } from './contract.ts';
import { messageOf, oneLine, plural } from '@claw/core/lib';
import { type Run, skillsOf } from './cli-find.ts';
import { type Entry, publicly, resolve } from './library.ts';
import type { Parts } from './parts.ts';
import { add, describe, type Kind, refusalOf, requestOf } from './permissions.ts';

type Extras = Partial<Record<'tool' | 'host' | 'secret' | 'folder', string[]>>;

export async function named(parts: Parts, run: Run): Promise<Entry> {
  const entry = await resolve(await skillsOf(parts, run), run.args[0]!);
  if (entry.parsed) return entry;
  throw new Error(`${entry.name} cannot be used: ${entry.problem}.`);
}

/** Shows what a skill asks for, with its digest, and throws unless the owner accepts it. */
export function confirm(run: Run, name: string, request: SkillRequest): Promise<void> {
  return run.confirm(`${name} asks for:\n${indented(describe(request))}`);
}

export async function info(parts: Parts, run: Run<{ registry?: string }>): Promise<void> {
  const { registry, json } = run.options;
  const market = registry ? await parts.ctx.find('skillMarket') : undefined;
  if (registry && market?.info) return run.print(await market.info(run.args[0]!, { registry, json }));
  if (registry) throw new Error('--registry needs the marketplace plugin.');

  const skill = publicly(await resolve(await skillsOf(parts, run), run.args[0]!));
  const request = await requestOf(parts.ctx, skill.path).catch((error: unknown) => {
    skill.problem ??= messageOf(error);
  });
  const accepted = parts.records.accepted(skill.path);
  const granted = request && accepted?.digest === request.digest ? accepted.permissions : undefined;
  if (json) return run.print(JSON.stringify({ ...skill, request, granted }, undefined, 2));

  const lines = [
    `${skill.name}  ${skill.description}`,
    `Qualified name: ${skill.id}`,
    `Folder: ${oneLine(skill.path, 1000)}`,
    skill.publisher && `Publisher: ${skill.publisher}`,
    skill.trusted
      ? 'Trusted: it loads into your conversation.'
      : 'Confined: it runs in a subagent, under its grant.',
    skill.problem && `Unusable: ${skill.problem}`,
    ...skill.warnings.map((warning) => `Warning: ${warning}`),
    request &&
      `${granted ? 'Granted' : 'Asks for'}:\n${indented(describe({ ...request, ...(granted && { permissions: granted }) }))}`,
    accepted &&
      !granted &&
      'Its files have changed since you accepted its grant, so you will be asked again.',
  ];
  run.print(lines.filter(Boolean).join('\n'));
}

export async function trust(parts: Parts, run: Run<{ publisher?: string; revoke?: boolean }>): Promise<void> {
  const { publisher, revoke } = run.options;
  if (run.args.length === 0 && !publisher)
    throw new Error('Name a skill, or give --publisher. See `claw skill list`.');
  const before = await skillsOf(parts, run);
  const chosen = await Promise.all(run.args.map((name) => resolve(before, name)));
  for (const { path } of chosen) parts.records.trust(path, !revoke);
  if (publisher) parts.records.trustPublisher(publisher, !revoke);

  const now = await skillsOf(parts, run);
  if (publisher) {
    const count = plural(now.filter((entry) => entry.publisher === publisher).length, 'skill');
    run.print(
      `${publisher} is ${revoke ? 'not ' : ''}a trusted publisher. claw has installed ${count} of theirs.`,
    );
  }
  for (const entry of now.filter(({ path }) => chosen.some((each) => each.path === path))) {
    run.print(`${entry.name} ${standingOf(entry, revoke)}`);
  }
}

function standingOf({ trusted, trustedRoot, publisher }: Entry, revoked?: boolean): string {
  if (!trusted) return 'is confined.';
  if (!revoked) return "is trusted. It loads into your conversation, with all that conversation's rights.";
  if (trustedRoot) return 'stays trusted because of where it is. Add it to disabledSkills to switch it off.';
  return `stays trusted while its publisher, ${publisher}, is.`;
}

export async function grant(parts: Parts, run: Run<Extras & { revoke?: boolean }>): Promise<void> {
  const { name, path } = await named(parts, run);
  if (run.options.revoke) {
    parts.records.accept(path, undefined);
    return run.print(`${name} has no grant now.`);
  }

  const request = await requestOf(parts.ctx, path);
  const { tool = [], host = [], secret = [], folder = [] } = run.options;
  const folders = folder.map((entry) => (entry.startsWith('~/') ? entry : resolvePath(run.cwd, entry)));
  const extras = { tools: tool, hosts: host.map((entry) => entry.toLowerCase()), secrets: secret, folders };
  for (const [kind, entries] of Object.entries(extras) as [Kind, string[]][]) {
    for (const entry of entries) {
      const refusal = refusalOf(parts.ctx, kind, entry);
      if (refusal) throw new Error(`"${entry}" cannot be granted: ${refusal}.`);
      add(request.permissions, kind, entry);
      request.withheld = request.withheld.filter((line) => !line.startsWith(`${entry}:`));
    }
  }
  await confirm(run, name, request);
  parts.records.accept(path, request);
  run.print('Granted, until one of its files changes.');
}

function indented(text: string): string {
  return text.replaceAll(/^/gm, '  ');
}
