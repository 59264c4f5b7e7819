import type { OperationHandlers } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { table } from '@claw/core/lib/operations';
import { readCatalogue, removeCatalogue } from './catalogue.ts';
import type manifest from './manifest.ts';
import type { ServerSummary, ToolSummary } from './manifest.ts';
import {
  type Ctx,
  describeServer,
  forgetSecrets,
  getServerSettings,
  neededSecrets,
  secretName,
} from './settings.ts';
import { listOfferedTools, toolName } from './tools.ts';

export default function operations(ctx: Ctx): OperationHandlers<typeof manifest> {
  return {
    'mcp list': {
      run: ({ name }) => (name ? (listKnownTools(ctx, name) ?? []) : listServers(ctx)),
      show: (items, { name }) => (name ? showTools(name, items as ToolSummary[]) : showServers(items)),
    },
    'mcp add': async ({ server }, caller) =>
      (await import('./add-from-chat.ts')).addFromChat(ctx, server, caller),
    'mcp remove'({ name }) {
      const secrets = [...neededSecrets(getServerSettings(ctx, name)), secretName(name, 'OAUTH')];
      ctx.use('host').configure([[['mcpServers', name], undefined]]);
      const { [name]: _, ...others } = ctx.config.mcpServers;
      forgetSecrets(ctx, name, secrets, Object.values(others));
      removeCatalogue(ctx, name);
      return `Removed ${name}.`;
    },
  };
}

function listServers(ctx: Ctx): ServerSummary[] {
  return Object.entries(ctx.config.mcpServers).map(([name, settings]) => ({
    name,
    ...settings,
    tools: listKnownTools(ctx, name)?.length,
  }));
}

/** Nothing, if the server has never run. */
function listKnownTools(ctx: Ctx, server: string): ToolSummary[] | undefined {
  const settings = getServerSettings(ctx, server);
  const catalogue = readCatalogue(ctx, server, settings);
  if (!catalogue) return undefined;
  return listOfferedTools(catalogue, settings).map(({ name, description }) => ({
    name: toolName(server, name),
    description,
  }));
}

function showServers(servers: ServerSummary[]): string {
  return table(servers, {
    empty: 'No MCP servers are set up. Add one with `claw mcp add`.',
    header: ['NAME', 'TOOLS', 'SERVER'],
    row: (server) => [
      server.name,
      server.enabled === false ? 'off' : String(server.tools ?? 'unknown'),
      oneLine(describeServer(server), 100),
    ],
  });
}

function showTools(server: string, tools: ToolSummary[]): string {
  return table(tools, {
    empty: `No tools of ${server} are known. List them with: claw mcp refresh ${server}`,
    row: ({ name, description }) => [name, oneLine(description, 70)],
  });
}
