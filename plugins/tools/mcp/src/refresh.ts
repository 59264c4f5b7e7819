import type { Secrets } from '@claw/core';
import { saveCatalogue } from './catalogue.ts';
import { McpConnection } from './connection.ts';
import {
  type LocalTarget,
  resolveTarget,
  type ServerSettings,
  type SharedCtx,
  type TerminalCtx,
} from './settings.ts';
import { listOfferedTools } from './tools.ts';

interface RefreshOptions {
  /** Refuses a local server whose code an agent can rewrite. */
  checkCode(this: void, target: LocalTarget): Promise<void>;
  say?(this: void, text: string): void;
  secrets?: Pick<Secrets, 'get'>;
}

export function fromTerminal(ctx: TerminalCtx, say: (text: string) => void): RefreshOptions {
  return { say, checkCode: (target) => ctx.use('homeClient').call('mcp.checkCode', target) };
}

/** Starts a server just to keep its list of tools, and returns how many it offers. */
export async function refreshToolList(
  ctx: SharedCtx,
  server: { name: string; settings: ServerSettings },
  { checkCode, say, secrets = ctx.secrets }: RefreshOptions,
): Promise<number> {
  const { name, settings } = server;
  const target = resolveTarget(name, settings, secrets);
  if ('command' in target) await checkCode(target);
  say?.(`Asking ${name} for its tools…`);
  const connection = await McpConnection.open(ctx, server, target, { signal: ctx.signal });
  await connection.close();
  saveCatalogue(ctx, name, settings, connection.catalogue);
  return listOfferedTools(connection.catalogue, settings).length;
}
