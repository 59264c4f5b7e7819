import type { CliRun, Secrets } from '@claw/core';
import { listing, messageOf, oneLine, plural } from '@claw/core/lib';
import { join } from 'shlex';
import { readCatalogue, removeCatalogue, saveCatalogue } from './catalogue.ts';
import type { LoginOptions } from './oauth.ts';
import { type Ctx, neededSecrets, secretName, type ServerSettings, resolveTarget } from './settings.ts';
import { listOfferedTools, toolName } from './tools.ts';

export function list(ctx: Ctx, { args: [only], options: { json }, print }: CliRun<{ json?: boolean }>): void {
  if (only) {
    const tools = knownTools(ctx, only, getServerSettings(ctx, only)) ?? [];
    const empty = `No tools of ${only} are known. List them with: claw mcp refresh ${only}`;
    return print(
      listing(tools, { json, empty, row: ({ name, description }) => [name, oneLine(description, 70)] }),
    );
  }
  const servers = Object.entries(ctx.config.mcpServers).map(([name, settings]) => ({
    name,
    ...settings,
    tools: knownTools(ctx, name, settings)?.length,
  }));
  print(
    listing(servers, {
      json,
      empty: 'No MCP servers are set up. Add one with `claw mcp add`.',
      header: ['NAME', 'TOOLS', 'SERVER'],
      row: (server) => [
        server.name,
        server.enabled === false ? 'off' : String(server.tools ?? 'unknown'),
        oneLine(describeServer(server), 100),
      ],
    }),
  );
}

export async function refresh(ctx: Ctx, run: CliRun<object>): Promise<number> {
  const enabled = Object.entries(ctx.config.mcpServers).flatMap(([name, { enabled }]) =>
    enabled === false ? [] : name,
  );
  const names = run.args.length > 0 ? run.args : enabled;
  if (names.length === 0) run.print('No MCP servers are on. Add one with `claw mcp add`.');
  let code = 0;
  for (const name of names) {
    try {
      run.print(`${name} has ${await refreshToolList(ctx, run, name, getServerSettings(ctx, name))}.`);
    } catch (error) {
      run.warn(messageOf(error));
      code = 1;
    }
  }
  // Nothing in config changes, but a running gateway must read the lists afresh.
  ctx.use('host').configure([]);
  return code;
}

export async function login(ctx: Ctx, run: CliRun<LoginOptions>): Promise<number> {
  const [name = ''] = run.args;
  const target = resolveTarget(name, getServerSettings(ctx, name), ctx.secrets);
  if (!('url' in target)) throw new Error(`${name} is a local server, which has no sign-in.`);
  if (target.headers.has('authorization'))
    throw new Error(`${name} is given a token in its headers. To sign in, add it again without that.`);
  await (await import('./oauth.ts')).logIn(ctx, name, target.url, run);
  run.print(`Signed in to ${name}.`);
  return refresh(ctx, run);
}

export function remove(ctx: Ctx, { args: [name = ''], print }: CliRun<object>): void {
  const settings = getServerSettings(ctx, name);
  ctx.use('host').configure([[['mcpServers', name], undefined]]);
  const { [name]: _, ...others } = ctx.config.mcpServers;
  forgetSecrets(ctx, name, [...neededSecrets(settings), secretName(name, 'OAUTH')], Object.values(others));
  removeCatalogue(ctx, name);
  print(`Removed ${name}.`);
}

/** Removes those of `secrets` that were made for this server, unless one of `remaining` refers to them. */
export function forgetSecrets(ctx: Ctx, name: string, secrets: string[], remaining: ServerSettings[]): void {
  const used = remaining.flatMap(neededSecrets);
  for (const secret of secrets) {
    if (secret.startsWith(secretName(name, '')) && !used.includes(secret) && ctx.secrets.get(secret))
      ctx.secrets.set(secret, undefined);
  }
}

/** Starts a server just to keep its list of tools. Returns their count, in words. */
export async function refreshToolList(
  ctx: Ctx,
  run: CliRun<object>,
  name: string,
  settings: ServerSettings,
  secrets: Pick<Secrets, 'get'> = ctx.secrets,
): Promise<string> {
  const target = resolveTarget(name, settings, secrets);
  if ('command' in target) await run.call('mcp.vet', target);
  run.warn(`Asking ${name} for its tools…`);
  const { McpConnection } = await import('./connection.ts');
  const session = await McpConnection.open(ctx, { name, settings }, target, { signal: ctx.signal });
  await session.close();
  saveCatalogue(ctx, name, settings, session.catalogue);
  return plural(listOfferedTools(session.catalogue, settings).length, 'tool');
}

/** Its address or its command line. */
export function describeServer({ url, command = '', args = [] }: ServerSettings): string {
  return url ?? join([command, ...args.map(String)]);
}

function knownTools(
  ctx: Ctx,
  name: string,
  settings: ServerSettings,
): { name: string; description: string }[] | undefined {
  const catalogue = readCatalogue(ctx, name, settings);
  return (
    catalogue &&
    listOfferedTools(catalogue, settings).map((tool) => ({
      name: toolName(name, tool.name),
      description: tool.description,
    }))
  );
}

function getServerSettings(ctx: Ctx, name: string): ServerSettings {
  const { mcpServers } = ctx.config;
  if (Object.hasOwn(mcpServers, name)) return mcpServers[name]!;
  throw new Error(
    `There is no MCP server "${name}". There are: ${Object.keys(mcpServers).join(', ') || 'none'}.`,
  );
}
