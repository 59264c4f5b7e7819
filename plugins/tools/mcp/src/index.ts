import type { SourcedTool } from '@claw/core';
import { readCatalogue, saveCatalogue } from './catalogue.ts';
import { vet } from './exposure.ts';
import { Server } from './server.ts';
import { type Ctx, flawOf, type Local, type Settings } from './settings.ts';
import { toolsOf } from './tools.ts';

export default function start(ctx: Ctx): void {
  const enabled = Object.entries(ctx.config.mcpServers).filter(([, { enabled }]) => enabled !== false);
  const servers: Server[] = [];
  ctx.defer(async () => {
    await Promise.all(servers.map((server) => server.stop()));
  });

  function sourceFor([name, settings]: [string, Settings]): () => SourcedTool[] {
    let tools: SourcedTool[] | undefined;
    const server = new Server(ctx, name, settings, (catalogue) => {
      tools = toolsOf(ctx, server, catalogue);
      saveCatalogue(ctx, name, settings, catalogue);
    });
    servers.push(server);
    return () => (tools ??= toolsOf(ctx, server, readCatalogue(ctx, name, settings)));
  }

  const sources = enabled.map(sourceFor);
  ctx.add('toolSources', 'mcp', () => sources.flatMap((source) => source()));
  ctx.add('checks', 'mcp', async () =>
    enabled.flatMap(([name, settings]) => flawOf(name, settings, ctx.secrets) ?? []),
  );
  ctx.add('methods', 'mcp.vet', (server: Local) => vet(ctx, server));

  ctx.add('cli', 'mcp add', async (run) => (await import('./add.ts')).add(ctx, run));
  ctx.add('cli', 'mcp list', async (run) => (await import('./commands.ts')).list(ctx, run));
  ctx.add('cli', 'mcp refresh', async (run) => (await import('./commands.ts')).refresh(ctx, run));
  ctx.add('cli', 'mcp login', async (run) => (await import('./commands.ts')).login(ctx, run));
  ctx.add('cli', 'mcp remove', async (run) => (await import('./commands.ts')).remove(ctx, run));
}
