// A job cannot ask for a folder, a host or a skill when it runs, so those are asked for with the job itself.
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, relative, resolve } from 'node:path';
import type { Folder, Rights } from '@claw/core';
import { expandHome, isInside, nearest, resolveLinks } from '@claw/core/lib';
import { hostCovers, isHostEntry } from '@claw/core/lib/rights';
import type { Job, Needs } from '@claw/jobs';
import type { Skill, SkillRequest } from '@claw/skills';
import type { ScheduleContext } from './request.ts';

/** A path in quotes, or one that ends at a space or with its sentence. */
const PATH = /(?<=(["'`]))~?\/.+?(?=\1)|(?<=^|[\s(])~?\/\S+?(?=[.,;:!?)]*(?:\s|$))/g;

/** What the owner has yet to allow. */
export interface Lacking extends Required<Needs> {
  skills: { skill: Skill; request: SkillRequest; described: string }[];
}

/** The folders in the owner's home that a text names. Dot-folders hold keys, and are left out. */
export function foldersNamedIn(text: string, rights: Rights): string[] {
  const home = resolveLinks(homedir());
  return (text.match(PATH) ?? [])
    .flatMap((path) => folderAt(expandHome(path)) ?? [])
    .filter((path) => path !== home && isInside(home, path) && !relative(home, path).startsWith('.'))
    .filter((path) => !rights.hidden.some((place) => isInside(place, path)));
}

/** The real path of a folder that was asked for by name. */
export function existingFolder(given: string, cwd: string): string {
  const path = resolveLinks(resolve(cwd, expandHome(given)));
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new Error(`${given} is not a folder. Make it first, or name the folder that it is in.`);
}

export function hostNamed(given: string): string {
  const host = (/^https?:/i.test(given) && URL.parse(given)?.host) || given.toLowerCase();
  if (isHostEntry(host)) return host;
  throw new Error(`"${given}" is not a host such as example.com, *.example.com or 127.0.0.1:8080.`);
}

/** Those of the folders and hosts that these rights do not give for good. Throws for one that cannot be granted. */
export function lackingAccess(rights: Rights, { folders = [], hosts = [] }: Needs): Required<Needs> {
  const has = ({ path, write }: Folder): boolean =>
    rights.folders.some((each) => isInside(each.path, path) && (each.write || !write));
  const lacking = [...new Map(folders.map((folder) => [folder.path, folder])).values()].filter(
    (each) => !has(each),
  );
  const barred = lacking.find(
    ({ path }) => path === '/' || rights.hidden.some((place) => isInside(place, path)),
  );
  if (barred) throw new Error(`${barred.path} is in a place that cannot be granted.`);
  return {
    folders: lacking,
    hosts: [...new Set(hosts)].filter((host) => !rights.hosts.some((granted) => hostCovers(granted, host))),
  };
}

/** Of the skills that are listed, and those of the owner's that the text names, the ones that would ask when used. */
export async function lackingSkills(
  ctx: ScheduleContext,
  agent: string,
  listed: string[],
  text: string,
): Promise<Lacking['skills']> {
  const skills = await ctx.find('skills');
  const all = (await skills?.list(agent)) ?? [];
  const names = all.map(({ name }) => name);
  const unknown = listed.find((name) => !names.includes(name));
  if (unknown) {
    const hint = nearest(unknown, names);
    throw new Error(`There is no skill "${unknown}".${hint ? ` The nearest is "${hint}".` : ''}`);
  }

  const words = new Set(text.toLowerCase().match(/[\w-]+/g));
  const used = all.filter(
    ({ name, source, problem }) =>
      listed.includes(name) || (source !== 'bundled' && !problem && words.has(name)),
  );
  const lacking: Lacking['skills'] = [];
  for (const skill of used) {
    const request = await skills!.requested(skill.path);
    const { hosts, secrets, folders } = request.permissions;
    const wouldAsk = !skill.trusted || hosts.length + secrets.length + folders.length > 0;
    if (wouldAsk && skills!.accepted(skill.path)?.digest !== request.digest)
      lacking.push({ skill, request, described: await skills!.describe(request) });
  }
  return lacking;
}

export function describeLacking({
  folders,
  hosts,
  skills = [],
}: Required<Needs> & Partial<Lacking>): string[] {
  return [
    ...folders.map(
      ({ path, write }) => `A yes also lets me ${write ? 'change' : 'read'} ${path} from now on`,
    ),
    ...hosts.map((host) => `A yes also lets me read from and send to ${host} from now on`),
    ...skills.map(
      ({ skill, described }) =>
        `A yes also gives the skill ${skill.name} this access, until its files change:\n${described}`,
    ),
  ];
}

/** Grants the agent what the owner has agreed to, and returns the job with it in its limits. */
export async function grant(
  ctx: ScheduleContext,
  job: Job,
  { folders, hosts, skills = [] }: Required<Needs> & Partial<Lacking>,
): Promise<Job> {
  for (const { skill, request } of skills) {
    const service = (await ctx.find('skills'))!;
    if ((await service.digest(skill.path)) !== request.digest)
      throw new Error(`${skill.name} changed while the owner was asked. Try again.`);
    service.accept(skill.path, request);
  }
  const policy = ctx.use('policy');
  for (const { path, write } of folders)
    policy.grant(job.agent, { kind: write ? 'folder' : 'read', value: path });
  for (const value of hosts) policy.grant(job.agent, { kind: 'host', value });

  const { limits } = job.rights ?? {};
  if (!limits) return job;
  const otherFolders = limits.folders?.filter(({ path }) => !folders.some((each) => each.path === path));
  const wider = {
    folders: otherFolders && [...otherFolders, ...folders],
    hosts: limits.hosts && [...limits.hosts, ...hosts],
  };
  return { ...job, rights: { ...job.rights, limits: { ...limits, ...wider } } };
}

/** The folder itself, or the one that a file is in or will be put in. */
function folderAt(given: string): string | undefined {
  try {
    const path = resolveLinks(given);
    return [path, dirname(path)].find((each) => statSync(each, { throwIfNoEntry: false })?.isDirectory());
  } catch {
    // Not all that looks like a path is one.
    return undefined;
  }
}
