import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Host } from '@claw/core';
import { isInside, unlessMissing } from '@claw/core/lib';

/** The git repository that `cwd` is in, or else `cwd` if it has an AGENTS.md. Never one that holds a home. */
export function findProject(cwd: string, { home, installDir }: Host): string | undefined {
  const userHome = unlessMissing(() => realpathSync(homedir())) ?? homedir();
  const candidates: string[] = [];
  for (let folder = cwd; !isInside(folder, userHome); folder = dirname(folder)) candidates.push(folder);
  // `npm start` opens the chat in claw's own code, which runs outside the sandbox.
  if (candidates.length === 0 || isInside(home, cwd) || isInside(installDir, cwd)) return undefined;
  const repository = candidates.find((folder) => existsSync(join(folder, '.git')));
  return repository ?? (existsSync(join(cwd, 'AGENTS.md')) ? cwd : undefined);
}

/** A path as people write it. */
export function withTilde(path: string): string {
  return isInside(homedir(), path) ? `~${path.slice(homedir().length)}` : path;
}
