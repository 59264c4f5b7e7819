import type { Folder, Limits, Rights } from '@claw/core';
import { coversTool, hostCovers } from '@claw/core/lib/rights';
import { folderOf } from './paths.ts';

const STRICTEST_FIRST = ['on', 'ask', 'off'] as const;

/** What both `rights` and `limits` allow. */
export function narrow(rights: Rights, limits: Limits): Rights {
  const { folders = rights.folders, hosts = rights.hosts, developer = true, sandbox = 'off' } = limits;
  const { readHosts = limits.hosts ?? rights.readHosts } = limits;
  return {
    ...rights,
    folders: commonFolders(rights.folders, folders),
    hosts: overlap(rights.hosts, hosts, hostCovers),
    // Whoever may send to a host may read from it.
    readHosts: overlap([...rights.hosts, ...rights.readHosts], [...hosts, ...readHosts], hostCovers),
    ports: common(rights.ports, limits.ports)!,
    secrets: common(rights.secrets, limits.secrets)!,
    tools:
      rights.tools && limits.tools
        ? overlap(rights.tools, limits.tools, coversTool)
        : (rights.tools ?? limits.tools),
    skills: common(rights.skills, limits.skills),
    developer: rights.developer && developer,
    sandbox: STRICTEST_FIRST.find((setting) => setting === rights.sandbox || setting === sandbox)!,
    mayAsk: false,
  };
}

/** An absent list allows everything. */
function common<Item>(a: Item[] | undefined, b: Item[] | undefined): Item[] | undefined {
  return a && b ? a.filter((item) => b.includes(item)) : (a ?? b);
}

/** The entries of each list that some entry of the other covers. */
function overlap(a: string[], b: string[], covers: (entry: string, other: string) => boolean): string[] {
  const covered = (entries: string[], by: string[]): string[] =>
    entries.filter((entry) => by.some((wider) => covers(wider, entry)));
  return [...new Set([...covered(a, b), ...covered(b, a)])];
}

function commonFolders(a: Folder[], b: Folder[]): Folder[] {
  return [...new Set([...a, ...b].map(({ path }) => path))].flatMap((path) => {
    const [inA, inB] = [folderOf(a, path), folderOf(b, path)];
    return inA && inB ? { path, write: inA.write && inB.write } : [];
  });
}
