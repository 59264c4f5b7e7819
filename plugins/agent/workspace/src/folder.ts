import { constants, copyFileSync, lstatSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '@claw/core';

/** The agent is the same character to everyone. */
export const PUBLIC_FILES = ['SOUL.md', 'IDENTITY.md'] as const;
export const PRIVATE_FILES = [
  'AGENTS.md',
  'TOOLS.md',
  'HEARTBEAT.md',
  'CRONS.md',
  'USER.md',
  'MEMORY.md',
] as const;

/** Makes what an agent's folder lacks: each standing folder that a plugin declares, and the standing files. */
export function completeAgentFolder(ctx: Pick<Context, 'list' | 'packageDir'>, dir: string): void {
  const declared = ctx.list('standingFiles').flatMap(({ declaration }) => declaration.paths);
  for (const folder of declared.filter((path) => path.endsWith('/')))
    mkdirSync(join(dir, folder), { recursive: true, mode: 0o700 });
  copyMissingTemplates(ctx, dir);
}

export function copyMissingTemplates({ packageDir }: Pick<Context, 'packageDir'>, dir: string): void {
  for (const name of [...PUBLIC_FILES, ...PRIVATE_FILES]) {
    if (lstatSync(join(dir, name), { throwIfNoEntry: false })) continue;
    copyFileSync(join(packageDir, 'templates', name), join(dir, name), constants.COPYFILE_EXCL);
  }
}
