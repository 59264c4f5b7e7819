// What `claw doctor` says about jobs.
import type { Finding } from '@claw/core';
import { oneLine, plural } from '@claw/core/lib';
import type { Jobs, ListedJob } from './contract.ts';
import type { JobsContext } from './context.ts';
import { titleOf } from './entry.ts';
import { schedulerProblem } from './wake-ups.ts';

export async function findProblems(ctx: JobsContext, jobs: Jobs): Promise<Finding[]> {
  await jobs.refresh();
  const active = jobs.list().filter(({ paused }) => !paused);
  const needsClock = active.some(({ clock, driver }) => clock && driver !== 'cron');
  const missing = needsClock ? await schedulerProblem(ctx) : undefined;
  return [...(missing ? [missing] : []), ...active.flatMap((job) => problemOf(ctx, job) ?? [])];
}

function problemOf(ctx: JobsContext, job: ListedJob): Finding | undefined {
  const { id, when, run, failures } = job;
  const name = `Job ${id} ("${oneLine(titleOf(job), 60)}")`;
  const needs = [
    ['trigger', when.trigger, ctx.list('triggers')],
    ['action', run.action, ctx.list('actions')],
  ] as const;
  for (const [noun, wanted, contributions] of needs) {
    if (contributions.some((each) => each.name === wanted)) continue;
    const fix = `Enable its plugin, or run \`claw job remove ${id}\`.`;
    return { problem: `${name} needs the ${wanted} ${noun}, which no enabled plugin has.`, fix };
  }
  if (failures === 0) return undefined;
  const fix = `See why with \`claw job runs ${id}\`, and try it with \`claw job run ${id}\`.`;
  return { problem: `${name} went wrong in its last ${plural(failures, 'attempt')}.`, fix };
}
