// Jobs that are written somewhere else, such as in config.yaml.
import type { Contribution, Conversation } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { conditionsHold } from '@claw/core/lib/conversation';
import type { Job, JobSource, JobSourceDeclaration } from './contract.ts';
import type { JobsContext } from './context.ts';
import type { JobsParts } from './parts.ts';
import { sync } from './saving.ts';

export async function refresh(parts: JobsParts): Promise<void> {
  const { ctx, table } = parts;
  const store = ctx.use('store');
  const sources = ctx.list('jobSources');
  const withJobs = table.sources();

  const gone = withJobs.filter((name) => !sources.some((source) => source.name === name));
  for (const entry of gone.flatMap((name) => table.ofSource(name)))
    if (!entry.orphaned) table.put({ ...entry, orphaned: true });

  for (const source of sources) {
    if (!withJobs.includes(source.name) && !isInUse(ctx, source)) continue;
    try {
      const jobs = await (await ctx.load('jobSources', source.name)).list();
      store.transaction(() => sync(parts, source.name, jobs));
    } catch (error) {
      const { writtenIn } = source.declaration;
      ctx.log.warn(
        `The jobs in ${writtenIn} stay as they were, since they cannot be read: ${messageOf(error)}`,
      );
    }
  }
}

export async function sourceOf(ctx: JobsContext, { source }: Job): Promise<JobSource | undefined> {
  return ctx.list('jobSources').some(({ name }) => name === source)
    ? ctx.load('jobSources', source!)
    : undefined;
}

/** The error for a change that only the job's source can make. */
export function writtenElsewhere(ctx: JobsContext, { id, source }: Job): Error {
  const place = ctx.list('jobSources').find(({ name }) => name === source)?.declaration.writtenIn ?? source;
  return new Error(`Job ${id} is written in ${place}, so change it there. It can be paused here.`);
}

function isInUse(ctx: JobsContext, source: Contribution<JobSourceDeclaration>): boolean {
  const host = ctx.use('host');
  return host
    .agents()
    .some((agent) =>
      conditionsHold(host, source, { agent, workspace: host.agentDir(agent) } as Conversation),
    );
}
