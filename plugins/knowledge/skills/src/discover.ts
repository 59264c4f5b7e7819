import { type Dirent, readdirSync, realpathSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { SkillSource } from './contract.ts';
import { isInside, messageOf } from '@claw/core/lib';
import { stampOf, statOf } from './overview.ts';
import type { Ctx } from './state.ts';

/** @limit How many folders deep a skill may lie. */
const MAX_DEPTH = 6;
/** @limit The folders that are searched in one skills folder. */
const MAX_FOLDERS = 50_000;
const NEVER_ENTERED = ['.git', 'node_modules'];

export interface Root {
  source: SkillSource;
  /** The start of its skills' qualified names. */
  prefix: string;
  path: string;
}

export interface FoundSkill {
  root: Root;
  /** The way to it from the root. */
  place: string;
  /** Real. */
  folder: string;
  file: string;
  stats?: Stats;
  /** Why there is no file to read. */
  problem?: string;
}

export function sharedRoot(): string {
  return join(homedir(), '.agents/skills');
}

export function workspaceRoot(ctx: Ctx, agent: string): string {
  return join(ctx.use('host').agentDir(agent), 'skills');
}

/** A missing path stays as it is. */
export function realOrGiven(path: string): string {
  return statOf(path) ? realpathSync.native(path) : path;
}

/** In order of precedence. The skills of a plugin that ships with claw count as bundled. */
export function rootsOf(ctx: Ctx, agent: string): Root[] {
  const shipped = dirname(dirname(ctx.packageDir));
  const contributed = ctx.list('skills').flatMap(({ plugin, packageDir, declaration, problem }): Root[] => {
    const path = resolve(packageDir, declaration.folder);
    const source = dirname(dirname(packageDir)) === shipped ? 'bundled' : 'plugin';
    return problem || !isInside(packageDir, path) ? [] : [{ source, prefix: `plugin:${plugin}/`, path }];
  });
  return [
    { source: 'workspace', prefix: 'workspace:', path: workspaceRoot(ctx, agent) },
    { source: 'home', prefix: 'home:', path: join(ctx.use('host').home, 'skills') },
    { source: 'agents', prefix: 'agents:', path: sharedRoot() },
    ...contributed.filter(({ source }) => source === 'plugin'),
    ...contributed.filter(({ source }) => source === 'bundled'),
    { source: 'bundled', prefix: 'bundled:', path: join(ctx.packageDir, 'skills') },
  ];
}

/** The name of the file that makes a folder a skill, in whatever letter case. ClawHub allows the plural too. */
export function skillFileAmong(names: string[]): string | undefined {
  const spelled = (wanted: string): string | undefined => names.find((name) => name.toLowerCase() === wanted);
  return names.includes('SKILL.md') ? 'SKILL.md' : (spelled('skill.md') ?? spelled('skills.md'));
}

/**
 * Finds the skills below a root. `stamps` gets each file and folder that the answer rests on, stamped before
 * it is read, so that a change in the meantime shows at the next turn.
 */
export function discover(root: Root, stamps: Map<string, string>): FoundSkill[] {
  const found: FoundSkill[] = [];
  let room = MAX_FOLDERS;
  const refuse = (place: string, folder: string, problem: string): void =>
    void found.push({ root, place, folder, file: folder, problem });

  function take(place: string, folder: string, name: string): boolean {
    const file = `${folder}/${name}`;
    const stats = statOf(file);
    if (!stats) return false;
    stamps.set(file, stampOf(stats));
    found.push({ root, place, folder, file, stats });
    return true;
  }

  function visit(place: string, folder: string, depth: number): void {
    // One look settles nearly every folder.
    if (depth > 0 && take(place, folder, 'SKILL.md')) return;
    stamps.set(folder, stampOf(statOf(folder)));
    const entries = readdirSync(folder, { withFileTypes: true });
    const name = skillFileAmong(entries.map((entry) => entry.name));
    // A skills.md may as well be an index of the skills beside it.
    const unsure = name?.toLowerCase() === 'skills.md';
    if (name && !unsure && depth > 0 && take(place, folder, name)) return;
    if (name && !unsure)
      refuse(join(place, name), join(folder, name), `${name} must be a file in a folder of its own`);

    // Installers keep their work in progress in dot-folders at the top.
    const skipped = ({ name }: Dirent): boolean =>
      NEVER_ENTERED.includes(name) || (depth === 0 && name[0] === '.');
    const before = found.length;
    for (const entry of entries) {
      if (entry.isFile() || skipped(entry) || room < 0) continue;
      enter(entry, place, `${folder}/${entry.name}`, depth + 1);
    }
    if (unsure && depth > 0 && found.length === before) take(place, folder, name!);
  }

  function enter(entry: Dirent, parent: string, path: string, depth: number): void {
    const place = parent ? `${parent}/${entry.name}` : entry.name;
    if (--room < 0)
      return refuse(place, path, `the search stopped here, at the limit of ${MAX_FOLDERS} folders`);
    if (depth > MAX_DEPTH) return refuse(place, path, `it is more than ${MAX_DEPTH} folders deep`);
    try {
      if (entry.isDirectory()) return visit(place, path, depth);
      const target = statOf(path);
      if (target && !target.isDirectory()) return;
      // Only the owner and their installers make links this high up.
      if (!/^(@[^/]+)?$/.test(parent)) return refuse(place, path, 'it is a link inside another folder');
      if (target) return visit(place, realpathSync.native(path), depth);
      stamps.set(path, '');
      refuse(place, path, 'it is a link to something that is not there');
    } catch (error) {
      refuse(place, path, `it cannot be read (${messageOf(error)})`);
    }
  }

  const stats = statOf(root.path);
  stamps.set(root.path, stampOf(stats));
  try {
    if (stats) visit('', realpathSync.native(root.path), 0);
  } catch (error) {
    refuse('.', root.path, `it cannot be read (${messageOf(error)})`);
  }
  return found;
}
