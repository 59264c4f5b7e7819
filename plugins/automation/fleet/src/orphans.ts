// An orphan is an agent that is deployed, and so goes on running its jobs, though its source is gone.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Finding } from '@claw/core';
import { listDeployed } from './agents.ts';
import { MANIFEST } from './declaration.ts';
import { findRepository } from './git.ts';
import type { Ctx } from './context.ts';
import type { Installation } from './installation.ts';

export function describeOrphan(installation: Installation): Finding | undefined {
  const { id } = installation;
  const { source } = installation.record()!.deployment;
  if (existsSync(join(source, MANIFEST))) return undefined;
  // When all of a clone is missing, as on a machine that was restored from a backup, nothing says that the agent was dropped.
  if (!existsSync(dirname(source)) && !findRepository(source)) return undefined;
  return {
    problem: `${id} is still deployed, with its jobs, and its source folder ${source} is gone.`,
    fix: `If it is no longer wanted, run: claw fleet remove ${id}. If it has a new name, run: claw agent rename ${id} NEW. If it has moved, deploy it from there.`,
  };
}

export function warnOfOrphans(ctx: Ctx, warn: (text: string) => void): void {
  for (const installation of listDeployed(ctx)) {
    const orphan = describeOrphan(installation);
    if (orphan) warn(`${orphan.problem} ${orphan.fix}`);
  }
}
