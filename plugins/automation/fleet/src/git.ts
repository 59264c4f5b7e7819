import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, oneLine } from '@claw/core/lib';

/** How some folders stand in their repository. */
export interface GitStatus {
  /** Such as `main at 1a2b3c4`. */
  commit: string;
  /** What is modified or untracked, from the top of the repository. */
  dirty: string[];
  /** Absolute paths of files and of whole folders. */
  ignored: string[];
}

/** The top of the repository that holds a folder. */
export function findRepository(dir: string): string | undefined {
  if (existsSync(join(dir, '.git'))) return dir;
  return dirname(dir) === dir ? undefined : findRepository(dirname(dir));
}

/** Where its settings are. They can name programs, which `statusOf` would run and this does not. */
export async function listGitFolders(repository: string): Promise<string[]> {
  const folders = await git(repository, 'rev-parse', '--git-dir', '--git-common-dir');
  return folders
    .trimEnd()
    .split('\n')
    .map((folder) => resolve(repository, folder));
}

export async function readGitStatus(repository: string, folders: string[]): Promise<GitStatus> {
  const flags = '--porcelain=v2 -z --branch --no-renames --untracked-files=all --ignored=matching';
  const entries = (await git(repository, 'status', ...flags.split(' '), '--', ...folders)).split('\0');
  const after = (prefix: RegExp): string[] =>
    entries.filter((entry) => prefix.test(entry)).map((entry) => entry.replace(prefix, ''));
  const [commit = ''] = after(/^# branch\.oid /);
  return {
    commit: `${after(/^# branch\.head /)[0]} at ${commit.startsWith('(') ? 'no commit' : commit.slice(0, 7)}`,
    dirty: after(/^(\? |1 (\S+ ){7}|u (\S+ ){9})/),
    ignored: after(/^! /).map((path) => resolve(repository, path)),
  };
}

async function git(cwd: string, ...args: string[]): Promise<string> {
  // In a git hook, these would point it at the hook's own repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  const all = ['--no-optional-locks', '--literal-pathspecs', '-c', 'core.fsmonitor=false', ...args];
  try {
    return (await promisify(execFile)('git', all, { cwd, env, maxBuffer: 64 * 1024 * 1024 })).stdout;
  } catch (error) {
    const said = (error as { stderr?: string }).stderr || messageOf(error);
    throw new Error(`git cannot say whether ${cwd} is clean: ${oneLine(said, 500)}`, { cause: error });
  }
}
