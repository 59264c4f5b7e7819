// The files that the owner's programs run without being asked to, and where they look for them.
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { RUN_BY_OTHERS, RUN_FROM_HOME } from '@claw/core/lib/rights';
import { toBytePath } from '@claw/core/lib/system';
import { DISABLED_SUFFIX, tryListFolder, resolvePath, tryStats, tryReadText } from './files.ts';
import { parseGitSettings } from './git-settings.ts';

export type AutorunKind =
  /** All of it runs, or all of it when its text matches. */
  | { is: 'program'; when?: RegExp }
  /** Git's settings. Relative paths in them start at `git` or `worktree`. */
  | { is: 'settings'; git: string; worktree: string }
  /** It names the folder that git takes settings and hooks from. */
  | { is: 'pointer' }
  /** The list of what a rebase has left to do. */
  | { is: 'steps' }
  | { is: 'instructions' };

/** Sees the file that `way` leads to from a real folder, and returns its real path if there is one. */
export type Visit = (folder: string, way: string, kind: AutorunKind) => string | undefined;

const PROGRAM: AutorunKind = { is: 'program' };
/** JSON can spell any word with `\u`. */
const EDITOR_TASK: AutorunKind = { is: 'program', when: /folderOpen|\\u00[4-7]/i };
const AGENT_HOOKS: AutorunKind = { is: 'program', when: /"(command|\w+Helper|env)"|\\u00[4-7]/ };
const IN_ANY_FOLDER: Record<string, AutorunKind> = {
  '.envrc': PROGRAM,
  '.vscode/tasks.json': EDITOR_TASK,
  '.claude/settings.json': AGENT_HOOKS,
  '.claude/settings.local.json': AGENT_HOOKS,
  '.cursor/hooks.json': AGENT_HOOKS,
  '.gemini/settings.json': AGENT_HOOKS,
  '.hg/hgrc': { is: 'program', when: /^(%include|\[(?!paths\]|ui\]))|^(ssh|editor|merge|remotecmd)\b/m },
  'AGENTS.md': { is: 'instructions' },
  'CLAUDE.md': { is: 'instructions' },
};
/** A merge strategy with a slash in its name is the path of a program. */
const STRATEGIES = { 'rebase-merge/strategy': /\//, 'sequencer/opts': /strategy[ \t]*=.*[/\\]/i };
/** With those that husky's hooks call. */
const HOOK =
  /^(pre-(applypatch|commit|merge-commit|rebase|push|receive|auto-gc)|post-(applypatch|commit|checkout|merge|receive|update|rewrite|index-change)|(applypatch|commit|prepare-commit)-msg|update|proc-receive|reference-transaction|push-to-checkout|sendemail-validate|fsmonitor-watchman|p4-[a-z-]+|h|husky\.sh)$/i;
const MAX_INCLUDE_DEPTH = 10;

export const AUTORUN_NAMES = ['.git', 'HEAD', ...Object.keys(IN_ANY_FOLDER).map((way) => way.split('/')[0]!)];
/** Some file systems ignore letter case. */
const FOLDED = new Set(AUTORUN_NAMES.map((name) => name.toLowerCase()));

export function isAutorunName(name: string): boolean {
  return FOLDED.has(name.toLowerCase()) || isEditorWorkspace(name);
}

function isEditorWorkspace(name: string): boolean {
  return name.endsWith('.code-workspace');
}

/** Finds what runs by itself. Only what `visit` has left standing is followed further. */
export class AutorunFinder {
  readonly #visit: Visit;
  /** Sees the links on the way to a folder, and returns its real path. */
  readonly #enter: (folder: string, way: string) => string | undefined;
  readonly #home = resolvePath('/', toBytePath(homedir())) ?? '/';
  /** The repositories that were found, each with the folders that it takes hooks from. */
  readonly repositories = new Map<string, string[]>();

  constructor(visit: Visit, enter: (folder: string, way: string) => string | undefined) {
    this.#visit = visit;
    this.#enter = enter;
  }

  inHome(): void {
    for (const way of [...RUN_BY_OTHERS, ...RUN_FROM_HOME]) {
      if (!way.startsWith('.git/') && way !== '.envrc') this.#visit(this.#home, way, PROGRAM);
    }
  }

  /** `names` are those of `AUTORUN_NAMES` that the folder may hold. */
  inFolder(folder: string, names: string[]): void {
    const has = (name: string): boolean => names.some((each) => each.toLowerCase() === name.toLowerCase());
    for (const [way, kind] of Object.entries(IN_ANY_FOLDER)) {
      if (has(way.split('/')[0]!)) this.#visit(folder, way, kind);
    }
    for (const name of names.filter(isEditorWorkspace)) this.#visit(folder, name, EDITOR_TASK);

    if (has('.git')) {
      const git = this.#findGitFolder(folder, '.git');
      if (git) this.#inRepository(git, folder);
    }
    // Git takes any such folder for a bare repository, and `.git` files may lead to it.
    const holds = (name: string): boolean => !!tryStats(join(folder, name));
    const bare = has('HEAD') && holds('HEAD') && (holds('commondir') || (holds('objects') && holds('refs')));
    if (bare && basename(folder) !== '.git') this.#inRepository(folder, folder);
  }

  /** The folder at a name, or the one that a file of that name points to. */
  #findGitFolder(folder: string, name: string): string | undefined {
    const path = this.#enter(folder, name);
    if (!path || tryStats(path)?.isDirectory()) return path;
    const pointer = this.#visit(folder, name, { is: 'pointer' });
    const text = pointer && tryReadText(pointer);
    const target = text && resolvePath(folder, parseGitPointer(name, text));
    // Until git would take it for a repository, its files are anyone's to write, and must not pass for the owner's.
    return target && tryStats(join(target, 'HEAD')) ? target : undefined;
  }

  #inRepository(git: string, worktree: string): void {
    const common = this.#findGitFolder(git, 'commondir') ?? git;
    const xdg = toBytePath(process.env.XDG_CONFIG_HOME || '') || join(this.#home, '.config');
    const files = [
      [this.#home, '.gitconfig'],
      ['/', `${xdg}/git/config`],
      [common, 'config'],
      [git, 'config.worktree'],
    ] as const;
    const kind: AutorunKind = { is: 'settings', git, worktree };
    const elsewhere = files
      .flatMap(([folder, way]) => this.#hookPathsIn(folder, way, kind, 0))
      .flatMap((way) => this.#enter(worktree, way) ?? [])
      .flatMap((folder) => (basename(folder) === '_' ? [folder, dirname(folder)] : folder));
    const own = this.#enter(common, 'hooks');
    if (own) this.#inHooks(own, own === join(common, 'hooks'));
    for (const folder of elsewhere) this.#inHooks(folder, false);
    this.repositories.set(git, [...(own ? [own] : []), ...elsewhere]);

    this.#visit(git, 'rebase-merge/git-rebase-todo', { is: 'steps' });
    for (const [way, when] of Object.entries(STRATEGIES)) this.#visit(git, way, { is: 'program', when });
  }

  /** Visits a settings file and those that it includes. Returns where they say that hooks are. */
  #hookPathsIn(folder: string, way: string, kind: AutorunKind, depth: number): string[] {
    const file = depth <= MAX_INCLUDE_DEPTH && this.#visit(folder, way, kind);
    if (!file) return [];
    return (parseGitSettings(tryReadText(file) ?? '') ?? []).flatMap(({ key, value }) => {
      const path = value.replace(/^~(?=\/)/, () => this.#home);
      if (key === 'core.hookspath') return path;
      if (key === 'core.fsmonitor' && kind.is === 'settings' && path.includes('/'))
        this.#visit(kind.worktree, path, PROGRAM);
      if (!/^include(if\..+)?\.path$/s.test(key)) return [];
      return this.#hookPathsIn(resolvePath(folder, dirname(way)) ?? folder, path, kind, depth + 1);
    });
  }

  /** In git's own folder, hooks may call whatever lies beside them. Any other also holds the project's code. */
  #inHooks(folder: string, own: boolean): void {
    for (const entry of tryListFolder(folder)) {
      const { name } = entry;
      if (own && entry.isDirectory()) this.#inHooks(join(folder, name), own);
      else if (own ? !name.endsWith('.sample') && !name.includes(DISABLED_SUFFIX) : isHookName(name))
        this.#visit(folder, name, PROGRAM);
    }
  }
}

export function isHookName(name: string): boolean {
  return HOOK.test(name);
}

/** The path in the text of a `.git` or `commondir` file. Git reads no further than a NUL. */
export function parseGitPointer(name: string, text: string): string {
  const line = text.replace(/[\r\n]+$/, '').split('\0')[0]!;
  return name === '.git' ? line.replace(/^gitdir: /, '') : line;
}

export function listFoldersAbove(path: string): string[] {
  return path === '/' ? [] : [dirname(path), ...listFoldersAbove(dirname(path))];
}
