import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, extname, join, relative, sep } from 'node:path';
import type { Conversation } from '../contracts/index.ts';
import { unlessMissing } from './errors.ts';

/** Whether `path` is `folder` or lies below it. Both must be absolute and normalised. */
export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Files and folders whose content the owner's own programs run, outside the sandbox. */
export const RUN_BY_OTHERS: readonly string[] =
  `.git/hooks .git/config .git/config.worktree .git/commondir .gitconfig
  .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .envrc .mcp.json .vscode .ssh
  .config/git .config/fish .config/systemd .config/autostart .local/bin .cargo/bin .nvm .pyenv`.split(/\s+/);

/** The part of a conversation's `filesDir` that holds what the owner does not control. */
export function untrustedDir({ filesDir }: { filesDir: string }): string {
  return join(filesDir, 'untrusted');
}

/** The logs of turns that had read untrusted content, from the workspace. They are never put in a prompt. */
export const UNTRUSTED_LOGS = 'memories/untrusted';

/**
 * Whether a real path is among the untrusted logs, or in the `untrustedDir` of any conversation, since a
 * subagent may be handed its parent's.
 */
export function isUntrustedFile({ filesDir, workspace }: Conversation, path: string): boolean {
  const logs = join(workspace, UNTRUSTED_LOGS);
  if (existsSync(logs) && isInside(realpathSync(logs).toLowerCase(), path.toLowerCase())) return true;
  const all = dirname(filesDir);
  const [folder = ''] = relative(all, path).split(sep);
  return isInside(all, path) && isInside(untrustedDir({ filesDir: join(all, folder) }), path);
}

/** The real path of an absolute one, which need not exist yet. */
export function resolveLinks(path: string): string {
  return unlessMissing(() => realpathSync.native(path)) ?? join(resolveLinks(dirname(path)), basename(path));
}

/** Puts the user's home folder in the place of a leading `~`. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|\/)/, homedir);
}

const INTERPRETERS: Record<string, string> = {
  '.py': 'python3',
  '.ts': 'node',
  '.mts': 'node',
  '.js': 'node',
  '.mjs': 'node',
  '.cjs': 'node',
  '.sh': 'bash',
};

/** The words that go before a script to run it, by its extension. Any other file must be a program itself. */
export function interpreterFor(path: string): string[] {
  const interpreter = INTERPRETERS[extname(path).toLowerCase()];
  return interpreter ? [interpreter] : [];
}
