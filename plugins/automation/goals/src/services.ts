import type { Context, Services } from '@claw/core';
import { GoalFolder } from './goal-folder.ts';
import type { Goal } from './machine.ts';
import type manifest from './manifest.ts';
import { Records } from './records.ts';
import { Tasks } from './tasks.ts';

export type Ctx = Context<typeof manifest>;

export interface GoalServices extends Pick<
  Services,
  'host' | 'store' | 'history' | 'inbox' | 'outbox' | 'policy' | 'chat'
> {
  ctx: Ctx;
  subagents?: Services['subagents'];
  records: Records;
}

export async function gatherServices(ctx: Ctx): Promise<GoalServices> {
  return {
    ctx,
    host: ctx.use('host'),
    store: ctx.use('store'),
    history: ctx.use('history'),
    inbox: ctx.use('inbox'),
    outbox: ctx.use('outbox'),
    policy: ctx.use('policy'),
    chat: ctx.use('chat'),
    subagents: await ctx.find('subagents'),
    records: new Records(ctx.use('store')),
  };
}

export function openFiles(
  { host }: GoalServices,
  { agent, goal }: { agent: string; goal: Goal },
): { folder: GoalFolder; tasks: Tasks } {
  const folder = new GoalFolder(host.agentDir(agent), goal.id);
  return { folder, tasks: new Tasks(folder, host) };
}
