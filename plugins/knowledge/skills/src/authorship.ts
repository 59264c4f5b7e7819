import { hash } from 'node:crypto';
import { globSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Actor, FileChange } from '@claw/core';
import { isInside, unlessMissing } from '@claw/core/lib';
import { realOrGiven, skillFileAmong, workspaceRoot } from './discover.ts';
import type { Ctx } from './state.ts';

/**
 * The rule for every write in the workspace's skills folder. The agent may change what it wrote itself, as
 * long as nobody else has edited it. For anything else the owner is asked, and the file stays theirs.
 */
export function protectHandWritten(
  ctx: Ctx,
  { turn }: Actor,
  { path, before, after }: FileChange,
): string | undefined {
  const root = realOrGiven(workspaceRoot(ctx, turn.conversation.agent));
  if (!isInside(root.toLowerCase(), path.toLowerCase())) return undefined;

  const store = ctx.use('store');
  const hashOf = (text: string): string => hash('sha256', text);
  const isLearned = (file: string, text = readFileSync(file, 'utf8')): boolean =>
    !!store.get('SELECT 1 FROM skills_learned WHERE path = ? AND hash = ?', store.toJson(file), hashOf(text));

  const theirs =
    before !== undefined && !isLearned(path, before)
      ? path
      : affectedSkills(root, path).find((file) => !isLearned(file));
  if (theirs) return 'change a skill that you wrote or edited by hand';
  store.run('INSERT OR IGNORE INTO skills_learned VALUES (?, ?)', store.toJson(path), hashOf(after));
  return undefined;
}

/** The SKILL.md of each skill that holds this path, and of those that a new one here would hide. */
function affectedSkills(root: string, path: string): string[] {
  const files: string[] = [];
  for (let folder = dirname(path); folder.length > root.length; folder = dirname(folder)) {
    const name = skillFileAmong(unlessMissing(() => readdirSync(folder)) ?? []);
    if (name) files.push(join(folder, name));
  }
  if (files.length > 0 || !skillFileAmong([basename(path)])) return files;
  const below = globSync('**/*.[mM][dD]', { cwd: dirname(path) }).filter((name) =>
    skillFileAmong([basename(name)]),
  );
  return below.map((name) => join(dirname(path), name));
}
