// What the owner's own git relies on in a repository that commands can write.
import { globSync, lstatSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { CommandSpec, Rights } from '@claw/core';
import { fromBytePath, toBytePath } from '@claw/core/lib/system';
import { DISABLED_SUFFIX, tryReadText } from './files.ts';
import { tryRealPath } from './programs.ts';

const MAX_HIDDEN_FILES = 100;
const HIDE = `for file; do (
  cd "\${file%/*}" && exclude=$(git rev-parse --git-path info/exclude) || exit
  git -c core.hooksPath=/dev/null -c core.fsmonitor=false update-index --skip-worktree -- "\${file##*/}"
  grep -qF '*${DISABLED_SUFFIX}*' "$exclude" || { mkdir -p "\${exclude%/*}" && printf '\\n%s\\n' '*${DISABLED_SUFFIX}*' >>"$exclude"; }
) done >/dev/null 2>&1`;

/** The granted folders that commands can write. */
export function listProjectFolders({ folders, workspace }: Rights): string[] {
  return folders.flatMap(({ path, write }) => (write && path !== workspace ? path : []));
}

/** The folders in which the owner's own programs may run. Many keep the workspace in git too. */
export function listGuardedFolders(rights: Rights): string[] {
  return [...listProjectFolders(rights), rights.workspace];
}

/** In a worktree or a submodule, `.git` is a file that can send git to any other settings. */
export function findGitPointers(project: string): string[] {
  const git = join(project, '.git');
  return isRealFolder(git) ? [] : [git];
}

/** A repository's records of the worktrees that a command has no access to, and so would prune. */
export function findOutsideWorktrees(project: string, writes: (path: string) => boolean): string[] {
  const records = globSync('.git/worktrees/*', { cwd: project }).map((name) => join(project, name));
  return records.filter((record) => {
    const pointer = tryReadText(toBytePath(join(record, 'gitdir')));
    const tree = pointer && tryRealPath(dirname(resolve(record, fromBytePath(pointer).trim())));
    return !!tree && !writes(tree);
  });
}

/**
 * A command that has git overlook these files, which were set aside. Otherwise the next commit in a fresh clone
 * would delete the project's `.envrc`. It runs in the sandbox, as all git on an agent's repository must.
 */
export function buildHideFromGitCommand(files: string[]): (CommandSpec & { cwd: string }) | undefined {
  const args = [...new Set(files)].filter((path) => !path.includes('/.git/')).slice(0, MAX_HIDDEN_FILES);
  return args.length > 0 ? { command: HIDE, args, cwd: '/' } : undefined;
}

function isRealFolder(path: string): boolean {
  return tryRealPath(path) === path && lstatSync(path).isDirectory();
}
