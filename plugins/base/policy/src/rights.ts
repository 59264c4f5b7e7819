import { lstatSync } from 'node:fs';
import { resolve } from 'node:path';
import type {
  AddedRights,
  Conversation,
  Folder,
  Grant,
  Host,
  Policy,
  Rights,
  StandingFilesDeclaration,
} from '@claw/core';
import { isInside } from '@claw/core/lib';
import { hostCovers } from '@claw/core/lib/rights';
import { DEFAULT_READ_HOSTS, type NamedHost } from './hosts.ts';
import { narrow } from './limits.ts';
import { realPath } from './paths.ts';

/** All that rights are worked out from, for one agent. */
export interface RightsInputs {
  host: Host;
  sandbox: Rights['sandbox'];
  sharedTools: string[];
  externalTools: string[];
  grants: Grant[];
  namedHosts: NamedHost[];
  added: AddedRights[];
  standingFiles: StandingFilesDeclaration[];
}

export function computeRights(
  { conversation, inputs, origin }: Parameters<Policy['rights']>[0],
  sources: RightsInputs,
): Rights {
  const ceilings = inputs.flatMap(({ limits }) => limits ?? []);
  if (origin === 'external') ceilings.push({ tools: sources.externalTools });
  // Where no person has a part in a turn, the tools of a shared conversation are not the guests'.
  const unmanned = origin === 'external' && inputs.every((input) => input.origin === origin);
  const sharedTools = unmanned ? sources.externalTools : sources.sharedTools;
  const rights = ceilings.reduce(narrow, conversationRights(conversation, { ...sources, sharedTools }));
  // However narrow the turn, it can read what was sent to it and its own long outputs.
  return { ...rights, folders: [...rights.folders, { path: conversation.filesDir, write: false }] };
}

function conversationRights(conversation: Conversation, sources: RightsInputs): Rights {
  const { host } = sources;
  const { agent, audience, profile } = conversation;
  const workspace = realPath('/', conversation.workspace);
  const standing = audience === 'private' ? sources.standingFiles.flatMap(({ paths }) => paths) : [];
  const agentDir = realPath('/', host.agentDir(agent));
  // A confined skill's folder is hidden from all but the subagent that was given it.
  const withheld = sources.added
    .flatMap(({ hidden = [] }) => hidden)
    .filter((place) => !profile?.limits.folders?.some(({ path }) => path === place));
  const least: Rights = {
    workspace,
    folders: [{ path: workspace, write: true }],
    hidden: [host.home, realPath('/', host.configFile), realPath(host.home, 'secrets.env'), ...withheld],
    standing: [...new Set(standing.flatMap((name) => namesOf(agentDir, name)))],
    hosts: [],
    readHosts: [],
    ports: [],
    developer: false,
    secrets: [],
    sandbox: 'on',
    mayAsk: false,
  };
  if (profile) {
    const privateFiles = sources.standingFiles.flatMap((declared) =>
      declared.private ? declared.paths : [],
    );
    // A repository of the workspace would hold their past.
    const hidden = [...least.hidden, ...[...privateFiles, '.git'].map((name) => realPath(agentDir, name))];
    const own = {
      ...least,
      skills: [],
      readHosts: profile.limits.hosts ?? [],
      ...profile.limits,
      hidden,
      tools: profile.tools.map(({ name }) => name),
    };
    if (!profile.inherited || audience === 'shared') return own;
    const { folders, hosts, readHosts, linkedHosts, ports, developer } = withGrants(least, sources);
    // The attachments that it was handed are in claw's home, which no grant covers.
    const handed = own.folders.filter(({ path }) => isInside(host.home, path));
    return narrow(
      { ...own, linkedHosts },
      { folders: [...folders, ...handed], hosts, readHosts, ports, developer },
    );
  }
  if (audience === 'shared') return { ...least, skills: [], tools: sources.sharedTools };
  return withGrants(least, sources);
}

/** An entry of a real folder, and what it leads to. Many are missing, and resolving those is slow. */
function namesOf(folder: string, name: string): string[] {
  const entry = resolve(folder, name);
  return lstatSync(entry, { throwIfNoEntry: false }) ? [entry, realPath(folder, name)] : [entry];
}

function withGrants(least: Rights, sources: RightsInputs): Rights {
  const granted = (kind: Grant['kind']): string[] =>
    sources.grants.filter((grant) => grant.kind === kind).map(({ value }) => value);
  const folders: Folder[] = [
    ...least.folders,
    ...granted('folder').map((path) => ({ path, write: true })),
    ...granted('read').map((path) => ({ path, write: false })),
    ...sources.added.flatMap((extra) => extra.folders ?? []),
  ];
  return {
    ...least,
    folders: [...folders, ...protectedCode(folders, sources.host)],
    hosts: [...granted('host'), ...sources.added.flatMap(({ hosts = [] }) => hosts)],
    ...readable(sources),
    ports: granted('port').map(Number),
    developer: granted('developer').length > 0,
    sandbox: sources.sandbox,
    mayAsk: true,
  };
}

function readable({ namedHosts, added }: RightsInputs): Pick<Rights, 'readHosts' | 'linkedHosts'> {
  const sites = [
    ...DEFAULT_READ_HOSTS,
    ...namedHosts.flatMap(({ host, linked }) => (linked ? [] : host)),
    ...added.flatMap(({ readHosts = [] }) => readHosts),
  ];
  const linkedHosts = namedHosts
    .map(({ host }) => host)
    .filter((host) => !sites.some((site) => hostCovers(site, host)));
  return { readHosts: [...sites, ...linkedHosts], linkedHosts };
}

/** Claw's own code stays read-only inside a granted folder, unless it is the very folder that was granted. */
function protectedCode(folders: Folder[], { installDir: path }: Host): Folder[] {
  const exposed = folders.some((folder) => folder.write && isInside(folder.path, path));
  return exposed ? [{ path, write: false }] : [];
}
