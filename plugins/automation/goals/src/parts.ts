import type { Context, Services } from '@claw/core';
import { need } from '@claw/core/lib/system';
import { Folder } from './folder.ts';
import type { Goal } from './machine.ts';
import type manifest from './manifest.ts';
import { Records } from './records.ts';
import { Tasks } from './tasks.ts';

export type Ctx = Context<typeof manifest>;

/** What the plugin works with in the process that holds the home. */
export interface Parts extends Pick<Services, 'host' | 'store' | 'inbox' | 'outbox' | 'policy' | 'chat'> {
  ctx: Ctx;
  subagents?: Services['subagents'];
  records: Records;
}

export async function gatherParts(ctx: Ctx): Promise<Parts> {
  const store = await need(ctx, 'store');
  return {
    ctx,
    store,
    host: ctx.use('host'),
    inbox: await need(ctx, 'inbox'),
    outbox: await need(ctx, 'outbox'),
    policy: await need(ctx, 'policy'),
    chat: await need(ctx, 'chat'),
    subagents: await ctx.find('subagents'),
    records: new Records(store),
  };
}

export function filesOf(
  { host }: Parts,
  { agent, goal }: { agent: string; goal: Goal },
): { folder: Folder; tasks: Tasks } {
  const folder = new Folder(host.agentDir(agent), goal.id);
  return { folder, tasks: new Tasks(folder, host) };
}
