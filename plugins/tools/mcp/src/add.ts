import { dirname, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { CliRun, Shape } from '@claw/core';
import { codeOf, expandHome, messageOf, plural, readText } from '@claw/core/lib';
import { describeAddition, type Entry, keepServer, toEntries } from './addition.ts';
import { fromTerminal, refreshToolList } from './refresh.ts';
import { type ServerDefinition, toServerDefinition, readServers, serverName } from './definitions.ts';
import type manifest from './manifest.ts';
import { findSetupProblem, neededSecrets, type TerminalCtx } from './settings.ts';

type Run = CliRun<Shape<(typeof manifest.terminal.contributes.cli)['mcp add'], 'options'>>;

/** `claw mcp add`. */
export async function add(ctx: TerminalCtx, run: Run): Promise<number> {
  const definitions = run.args.length > 1 ? [fromFlags(run)] : await fromJson(run);
  const entries = toEntries(ctx, definitions);
  await run.confirm(describeAddition(ctx, entries));

  let code = 0;
  for (const entry of entries) {
    try {
      const outcome = await tryOut(ctx, run, entry);
      keepServer(ctx, entry);
      warnOfShellSecrets(run, entry);
      run.print(`Added ${entry.name}${outcome}`);
    } catch (error) {
      run.warn(`${ctx.use('host').redact(messageOf(error))}\n${entry.name} was not added.`);
      code = 1;
    }
  }
  return code;
}

function fromFlags({ args: [name = '', first = '', ...args], options, cwd }: Run): ServerDefinition {
  const pairs = (flag: string, mark: string, given: string[] = []): Record<string, string> =>
    Object.fromEntries(
      given.map((pair) => {
        const at = pair.indexOf(mark);
        if (at < 1) throw new Error(`Write it as ${flag} "NAME${mark}VALUE".`);
        return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
      }),
    );
  const { env, header, tokenEnv } = options;
  if (!/^https?:\/\//i.test(first)) {
    if (header || tokenEnv) throw new Error('--header and --token-env are for a URL. A command takes --env.');
    return toServerDefinition(name, { command: first, args, env: pairs('--env', '=', env) }, cwd);
  }
  if (env || args.length > 0)
    throw new Error('A URL takes no arguments and no --env. Use --header or --token-env.');
  if (tokenEnv && !/^[A-Z_][A-Z\d_]*$/.test(tokenEnv))
    throw new Error('--token-env takes the name of a secret, such as MY_TOKEN, and not its value.');
  const token = tokenEnv && { Authorization: `Bearer \${${tokenEnv}}` };
  return toServerDefinition(
    name,
    { url: first, headers: { ...pairs('--header', ':', header), ...token } },
    cwd,
  );
}

async function fromJson({ args: [source = ''], options, cwd }: Run): Promise<ServerDefinition[]> {
  if (options.env || options.header || options.tokenEnv)
    throw new Error('--env, --header and --token-env go with a name and a command or URL, not with JSON.');
  const file = source === '-' || /^\s*[{"]/.test(source) ? undefined : resolve(cwd, expandHome(source));
  const json = file ? readText(file) : source === '-' ? await text(process.stdin) : source;
  if (json === undefined)
    throw new Error(
      `There is no file ${source}. To add a server by name: claw mcp add NAME URL, or NAME -- COMMAND`,
    );

  const servers = readServers(json);
  const isChosen = (name: string, only: string): boolean =>
    only === name || serverName(only) === serverName(name);
  const absent = options.only?.find((only) => !servers.some(([name]) => isChosen(name, only)));
  if (absent)
    throw new Error(
      `There is no server "${absent}" in it. There are: ${servers.map(([name]) => name).join(', ')}.`,
    );
  // An editor's file describes the project above it.
  const folder = file ? dirname(file).replace(/\/\.(vscode|cursor)$/, '') : cwd;
  return servers
    .filter(([name]) => options.only?.some((only) => isChosen(name, only)) ?? true)
    .map(([name, fields]) => toServerDefinition(name, fields, folder));
}

/** Returns the rest of the sentence "Added NAME". A server that only lacks a secret or a sign-in is added too. */
async function tryOut(
  ctx: TerminalCtx,
  run: Run,
  { name, settings, secrets: moved }: Entry,
): Promise<string> {
  for (const [secret, value] of moved) ctx.use('host').mask(secret, value);
  const secrets = { get: (secret: string) => moved.get(secret) ?? ctx.secrets.get(secret) };
  if (settings.enabled === false) return ', turned off.';
  const flaw = findSetupProblem(name, settings, secrets);
  if (flaw) return `. ${flaw.problem} ${flaw.fix}`;
  if (run.options.skipStart) return '.';
  try {
    const count = await refreshToolList(ctx, { name, settings }, { ...fromTerminal(ctx, run.warn), secrets });
    return `, with ${plural(count, 'tool')}.`;
  } catch (error) {
    if (codeOf(error) !== 'MCP_NEEDS_LOGIN') throw error;
    return `. ${messageOf(error)}`;
  }
}

function warnOfShellSecrets(run: Run, { settings }: Entry): void {
  for (const secret of neededSecrets(settings).filter((each) => process.env[each]))
    run.warn(
      `${secret} comes from this shell. So that the gateway has it too, run: claw secret set ${secret}`,
    );
}
