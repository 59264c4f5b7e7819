// The triggers as `schedule` and `claw job add` use them. Such a job keeps its baseline in the table of jobs.
import type { Context } from '@claw/core';
import type { CheckRequest, CheckResult } from '@claw/jobs';
import { look } from './look.ts';
import type manifest from './manifest.ts';
import { findMissingGrant, findReach, keepReadable } from './rights.ts';
import type { Target } from './types.ts';

export async function checkTarget(
  ctx: Context<typeof manifest>,
  target: Target,
  { state: known, rights }: CheckRequest,
): Promise<CheckResult> {
  const host = ctx.use('host');
  const policy = ctx.use('policy');
  const missing = findMissingGrant(policy, target, rights);
  if (missing) {
    const fix = `claw grant add ${target.trigger === 'file' ? '--read' : '--host'} ${missing}`;
    throw new Error(`The agent may no longer reach ${missing}. To allow it again, run \`${fix}\`.`);
  }
  const { state, events: all } = await look(host, target, findReach(host, rights), known);
  const events = keepReadable(policy, all, rights);
  return { state, fire: events.length > 0 ? { event: { events }, external: true } : undefined };
}
