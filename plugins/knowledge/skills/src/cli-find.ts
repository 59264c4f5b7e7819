import { dirname, resolve as resolvePath } from 'node:path';
import type { Skill } from './contract.ts';
import type { CliRun } from '@claw/core';
import { knownAgent, listing, oneLine } from '@claw/core/lib';
import { embeddingsOf } from '@claw/core/lib/system';
import { realOrGiven } from './discover.ts';
import { type Entry, publicly, resolve, scan, search } from './library.ts';
import { statOf } from './overview.ts';
import type { Parts } from './parts.ts';

export type Run<Options = object> = CliRun<{ agent: string; json?: boolean } & Options>;

export function skillsOf(parts: Parts, { options: { agent } }: Run): Promise<Entry[]> {
  return scan(parts, knownAgent(parts.ctx.use('host'), agent));
}

/** The real folder that the first argument means: a path, or else the name of an installed skill. */
export async function folderOf(parts: Parts, run: Run): Promise<string> {
  const [given = '.'] = run.args;
  const path = resolvePath(run.cwd, given);
  const stats = statOf(path);
  if (stats) return realOrGiven(stats.isDirectory() ? path : dirname(path));
  if (/^[./]/.test(given)) throw new Error(`There is no folder ${path}.`);
  return (await resolve(await skillsOf(parts, run), given)).path;
}

export async function list(parts: Parts, run: Run): Promise<void> {
  const skills = (await skillsOf(parts, run)).map(publicly);
  // Those that need attention come last, where a long list ends on the screen.
  const usableFirst = skills.toSorted((a, b) => Number(!!a.problem) - Number(!!b.problem));
  show(run, usableFirst, 'There are no skills. Make one with `claw skill new DIR`.');
}

export async function find(
  parts: Parts,
  run: Run<{ installed?: boolean; limit: number; registry?: string }>,
): Promise<void> {
  const { installed, limit, registry, json } = run.options;
  const query = run.args.join(' ');
  const market = installed ? undefined : await parts.ctx.find('skillMarket');
  if (market) {
    const hits = await market.search(query, { limit, registry });
    const row = ({ name, description }: (typeof hits)[number]): string[] => [
      oneLine(name, 100),
      oneLine(description, 80),
    ];
    return run.print(listing(hits, { json, empty: 'No skill matches.', row }));
  }
  if (registry && !installed) throw new Error('--registry needs the marketplace plugin.');
  const hits = await search(await skillsOf(parts, run), query, limit, await embeddingsOf(parts.ctx));
  show(run, hits.map(publicly), 'No installed skill matches.');
}

function show({ print, options: { json } }: Run, skills: Skill[], empty: string): void {
  const row = ({ name, source, trusted, problem, description, warnings }: Skill): string[] => [
    name,
    source,
    problem ? 'unusable' : trusted ? 'trusted' : 'confined',
    oneLine(
      problem ?? `${oneLine(description, 70)}${warnings.length > 0 ? ` (${warnings.join('; ')})` : ''}`,
      300,
    ),
  ];
  print(listing(skills, { json, empty, header: ['NAME', 'FROM', 'STATE', 'DESCRIPTION OR REASON'], row }));
}
