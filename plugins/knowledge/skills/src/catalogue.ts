import type { Rights } from '@claw/core';
import { clip, forAgent, isInside } from '@claw/core/lib';
import { isHostEntry } from '@claw/core/lib/rights';
import { realOrGiven, sharedRoot } from './discover.ts';
import type { ScannedSkill } from './scan.ts';
import { describeCircumstances, type Overview, statOf } from './overview.ts';
import type { Ctx } from './state.ts';

const BYTES_PER_TOKEN = 4;
/** When skills are crowded, descriptions get this much of the room, and bare names get the rest. */
const DESCRIBED_SHARE = 0.7;
const MAX_TRUSTED_DESCRIPTION_CHARS = 400;
const MAX_CONFINED_DESCRIPTION_CHARS = 200;
/** A turn checks this many paths, besides the roots and the skills that are listed with a description. */
const MAX_WATCHED_PATHS = 48;

interface WatchedPaths {
  stamps: Map<string, string>;
  /** The paths to watch however many there are. */
  always: string[];
}

/** One line for a model to read. A stranger's words are kept short, quoted, and unable to pose as markup. */
export function lineOf(entry: ScannedSkill): string {
  const { trusted, description } = entry;
  if (trusted) return `${nameLineOf(entry)}: ${clip(description, MAX_TRUSTED_DESCRIPTION_CHARS)}`;
  return `${nameLineOf(entry)}: ${quoted(description)}`;
}

export function quoted(strangersText: string): string {
  return `"${clip(strangersText, MAX_CONFINED_DESCRIPTION_CHARS).replaceAll('"', "'").replaceAll(/[<>]/g, '')}"`;
}

function nameLineOf({ name, trusted }: ScannedSkill): string {
  return `- ${name}${trusted ? '' : ' (confined)'}`;
}

export function overviewFrom(
  ctx: Ctx,
  agent: string,
  entries: ScannedSkill[],
  { stamps, always }: WatchedPaths,
): Overview {
  const offered = entries.filter(({ problem, parsed }) => !problem && parsed!.modelInvocable);
  const { described, named } = choose(
    offered,
    forAgent(ctx.config, agent).skillCatalogueTokens * BYTES_PER_TOKEN,
  );
  const lines = new Map([
    ...described.map((entry) => [entry, lineOf(entry)] as const),
    ...named.map((entry) => [entry, nameLineOf(entry)] as const),
  ]);

  // A skill that is not listed is reached only through a scan, so a change to it need not be noticed here.
  const first = new Set([...always, ...described.map(({ found }) => found.file)]);
  const files = new Set(entries.map(({ found }) => found.file));
  const rest = [...stamps.keys()].filter((path) => !first.has(path));
  const foldersFirst = [
    ...rest.filter((path) => !files.has(path)),
    ...rest.filter((path) => files.has(path)),
  ];
  const variables = [...new Set(entries.flatMap(({ parsed }) => parsed?.requires.variables ?? []))];
  return {
    listed: offered
      .filter((entry) => lines.has(entry))
      .map((entry) => ({ name: entry.name, id: entry.id, line: lines.get(entry)! })),
    crowdedOut: offered.length - described.length,
    rights: rightsFor(ctx, agent, entries),
    watched: [...first, ...foldersFirst.slice(0, MAX_WATCHED_PATHS)].map((path) => [path, stamps.get(path)!]),
    variables,
    circumstances: describeCircumstances(ctx, agent, variables),
  };
}

/** Shares out `room` bytes. Strangers' skills that were never used get in only if all of them do. */
function choose(offered: ScannedSkill[], room: number): { described: ScannedSkill[]; named: ScannedSkill[] } {
  if (takeWithin(offered, lineOf, room).length === offered.length) return { described: offered, named: [] };

  const ranked = offered.toSorted(byClaim);
  const favoured = ranked.filter(({ uses, trusted }) => uses > 0 || trusted);
  const described = takeWithin(favoured, lineOf, room * DESCRIBED_SHARE);
  const left = room - described.reduce((sum, entry) => sum + bytesOf(lineOf(entry)), 0);
  const others = ranked.slice(described.length);
  const named = takeWithin(others, nameLineOf, left);
  const fair = named.length === others.length ? named : named.slice(0, favoured.length - described.length);
  return { described, named: fair };
}

/** The most used, then the few that come with claw, then the owner's own with the newest first. */
function byClaim(a: ScannedSkill, b: ScannedSkill): number {
  const standing = ({ source, trusted, trustedRoot }: ScannedSkill): number =>
    Number(trusted) + Number(!!trustedRoot) + Number(source === 'bundled');
  return b.uses - a.uses || standing(b) - standing(a) || b.found.stats!.mtimeMs - a.found.stats!.mtimeMs;
}

function takeWithin(
  entries: ScannedSkill[],
  line: (entry: ScannedSkill) => string,
  room: number,
): ScannedSkill[] {
  let used = 0;
  const end = entries.findIndex((entry) => (used += bytesOf(line(entry))) > room);
  return end === -1 ? entries : entries.slice(0, end);
}

function bytesOf(line: string): number {
  return Buffer.byteLength(line) + 1;
}

function rightsFor(
  ctx: Ctx,
  agent: string,
  entries: ScannedSkill[],
): Pick<Rights, 'folders' | 'readHosts' | 'hidden'> {
  const host = ctx.use('host');
  const [workspace, shared] = [realOrGiven(host.agentDir(agent)), realOrGiven(sharedRoot())];
  const trusted = entries.filter((entry) => entry.trusted && entry.parsed);
  const readable = trusted
    .filter(({ trustedRoot }) => !trustedRoot || !isInside(workspace, trustedRoot))
    .map(({ trustedRoot, path }) => trustedRoot ?? path);
  const isCovered = (path: string): boolean =>
    isInside(shared, path) || (isInside(host.home, path) && !isInside(workspace, path));
  const linked = entries.filter((entry) => !entry.trusted && entry.found.stats && !isCovered(entry.path));
  return {
    folders: Array.from(new Set(readable), (path) => ({ path, write: false })),
    readHosts: trusted
      .filter(({ source }) => source === 'bundled')
      .flatMap(({ parsed }) => parsed!.permissions?.hosts.filter(isHostEntry) ?? []),
    hidden: [...(statOf(shared) ? [shared] : []), ...linked.map(({ path }) => path)],
  };
}
