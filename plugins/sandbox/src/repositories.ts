// What the owner's own git relies on in a repository that commands can write.
import { chmodSync, closeSync, existsSync, globSync, lstatSync, readFileSync, rmSync, watch } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Rights } from '@claw/core';
import { openExactly } from '@claw/core/lib';
import type { Cell } from './platform.ts';
import { realOrNothing } from './programs.ts';

const LONGEST_POINTER = 4096;
const SETTINGS_KEPT =
  'At the top of the workspace or a granted project, .git/config is read-only to commands, so no remote, upstream or setting is saved. `git push` and `git pull REMOTE BRANCH` need no upstream, and `git -c` sets an option for one command. For a lasting change, `edit` that file, which asks the owner.';

/** The granted folders that commands can write. */
export function projectsOf({ folders, workspace }: Rights): string[] {
  return folders.flatMap(({ path, write }) => (write && path !== workspace ? path : []));
}

/** The folders in which the owner's own programs may run. Many keep the workspace in git too. */
export function guardedFolders(rights: Rights): string[] {
  return [...projectsOf(rights), rights.workspace];
}

/** In a worktree or a submodule, `.git` is a file that can send git to any other settings. */
export function pointersIn(project: string): string[] {
  const git = join(project, '.git');
  return isRealFolder(git) ? [] : [git];
}

/** A repository's records of the worktrees that a command has no access to, and so would prune. */
export function worktreesBeyond(project: string, writes: (path: string) => boolean): string[] {
  const records = globSync('.git/worktrees/*', { cwd: project }).map((name) => join(project, name));
  return records.filter((record) => {
    const tree = treeOf(record);
    return tree !== undefined && !writes(tree);
  });
}

/**
 * Git takes its settings and hooks from wherever `.git/commondir` says, and never makes that file itself.
 * No mount can forbid a missing file, so one that appears is removed, and the command is ended.
 */
export function watchRepositories({
  actor,
  command,
  cleanup,
  notes,
  kill,
}: Pick<Cell, 'actor' | 'command' | 'cleanup' | 'notes' | 'kill'>): void {
  const repositories = guardedFolders(actor.rights).map((folder) => join(folder, '.git'));
  for (const git of repositories.filter(isRealFolder)) {
    const pointer = join(git, 'commondir');
    if (existsSync(pointer)) continue;
    const { mode } = lstatSync(git);
    const removePointer = (): void => {
      // The command may have taken away the right to remove it.
      if (isRealFolder(git) && (lstatSync(git).mode & 0o700) !== 0o700) chmodSync(git, mode);
      rmSync(pointer, { force: true, recursive: true });
    };
    const watcher = watch(git, { persistent: false }, (_event, name) => {
      // Another command, or the owner, may be the one that is writing.
      if (name === 'config.lock' && /\bgit\b/.test(command)) notes.add(SETTINGS_KEPT);
      if (name?.toLowerCase() !== 'commondir') return;
      notes.add(`It was ended because ${pointer} was made, which no command may do.`);
      kill();
    }).on('error', kill);
    cleanup.defer(removePointer);
    cleanup.defer(() => watcher.close());
  }
}

function treeOf(record: string): string | undefined {
  const file = join(record, 'gitdir');
  try {
    if (lstatSync(file).size > LONGEST_POINTER) return undefined;
    using stack = new DisposableStack();
    const text = readFileSync(stack.adopt(openExactly(file), closeSync), 'utf8');
    return realOrNothing(dirname(resolve(record, text.trim())));
  } catch {
    return undefined;
  }
}

function isRealFolder(path: string): boolean {
  return realOrNothing(path) === path && lstatSync(path).isDirectory();
}
