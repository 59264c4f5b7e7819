import type { Context, HostJob } from '@claw/core';
import { nearest } from '@claw/core/lib';
import { need } from '@claw/core/lib/system';
import type manifest from './manifest.ts';

export type Ctx = Context<typeof manifest>;

/** The fleet's script jobs, then those of other plugins. It throws if a source is broken, so none is evicted. */
export async function hostJobs(ctx: Ctx): Promise<HostJob[]> {
  const contributed = ctx.list('hostJobs').map(async ({ name }) => (await ctx.load('hostJobs', name))());
  return (await Promise.all([fleetJobs(ctx), ...contributed])).flat();
}

export async function jobNamed(ctx: Ctx, agent: string, name: string): Promise<HostJob> {
  const jobs = await hostJobs(ctx);
  const job = jobs.find((each) => each.agent === agent && each.name === name);
  if (job) return job;
  const hint = nearest(`${agent} ${name}`, jobs.map(titleOf));
  throw new Error(
    `There is no job "${agent} ${name}".${hint ? ` The nearest is "${hint}".` : ''} If it has gone, run \`claw cron sync\`.`,
  );
}

export function titleOf({ agent, name }: Pick<HostJob, 'agent' | 'name'>): string {
  return `${agent} ${name}`;
}

async function fleetJobs(ctx: Ctx): Promise<HostJob[]> {
  const agents = (await ctx.find('fleet'))?.agents() ?? [];
  if (agents.length === 0) return [];
  const [errands, chat] = await Promise.all([need(ctx, 'errands'), need(ctx, 'chat')]);

  return agents.flatMap(({ id: agent, jobs }) =>
    jobs.flatMap(({ name, cron, timeZone, script, channel, silent }): HostJob[] => {
      if (!script) return [];
      const input: HostJob['input'] = () =>
        errands.input({
          name: `cron/${name}`,
          kind: 'script',
          text: name,
          conversation: chat.conversation({ agent }).id,
          // An alert must reach the owner even if they have not yet spoken to this agent's own bot.
          to: silent ? undefined : errands.preferredAddress(agent, channel),
          script: { ...script, name: `${agent} ${name}` },
        });
      return [{ agent, name, cron, timeZone, secrets: script.secrets, input }];
    }),
  );
}
