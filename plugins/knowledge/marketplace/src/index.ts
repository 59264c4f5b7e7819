import type { Context } from '@claw/core';
import type { Verb } from '@claw/registry/client/declarations';
import type manifest from './manifest.ts';
import { ledger, type Request } from './ledger.ts';

const VERBS: Verb[] = ['install', 'update', 'rollback', 'remove', 'outdated', 'audit'];

export default function start(ctx: Context<typeof manifest>): void {
  const market = (): Promise<typeof import('./market.ts')> => import('./market.ts');

  ctx.provide('skillMarket', {
    search: async (query, options) => (await market()).find(ctx, query, options),
    info: async (name, options) => (await market()).info(ctx, name, options),
  });
  ctx.add('panels', 'marketplace', async (request) => (await import('./panel.ts')).panel(ctx, request));
  ctx.add('methods', 'marketplace.skills', (request: Request) => ledger(ctx, request));
  ctx.add('tools', 'marketplace', async (args, call) => (await import('./tool.ts')).tool(ctx, args, call));
  for (const verb of VERBS)
    ctx.add('cli', `skill ${verb}`, async (run) => (await market()).command(ctx, verb, run));
}
