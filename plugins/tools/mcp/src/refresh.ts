import type { Secrets } from '@claw/core';
import { saveCatalogue } from './catalogue.ts';
import { McpConnection } from './connection.ts';
import { resolveTarget, type ServerSettings, type TerminalCtx } from './settings.ts';
import { listOfferedTools } from './tools.ts';

/** Starts a server just to keep its list of tools, and returns how many it offers. */
export async function refreshToolList(
  ctx: TerminalCtx,
  server: { name: string; settings: ServerSettings },
  say: (text: string) => void,
  secrets: Pick<Secrets, 'get'> = ctx.secrets,
): Promise<number> {
  const { name, settings } = server;
  const target = resolveTarget(name, settings, secrets);
  if ('command' in target) await ctx.use('homeClient').call('mcp.checkCode', target);
  say(`Asking ${name} for its tools…`);
  const connection = await McpConnection.open(ctx, server, target, { signal: ctx.signal });
  await connection.close();
  saveCatalogue(ctx, name, settings, connection.catalogue);
  return listOfferedTools(connection.catalogue, settings).length;
}
