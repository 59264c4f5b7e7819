import { dirname, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { CliRun, Shape } from '@claw/core';
import { codeOf, expandHome, messageOf, oneLine, plural, readText } from '@claw/core/lib';
import { refreshToolList } from './refresh.ts';
import { type ServerDefinition, toServerDefinition, readServers, serverName } from './definitions.ts';
import type manifest from './manifest.ts';
import { withoutSecrets } from './secrets.ts';
import {
  describeServer,
  findSetupProblem,
  forgetSecrets,
  neededSecrets,
  type TerminalCtx,
} from './settings.ts';

type Run = CliRun<Shape<(typeof manifest.terminal.contributes.cli)['mcp add'], 'options'>>;
type Entry = ServerDefinition & { secrets: Map<string, string> };

const NOTICE = `A local MCP server runs outside the sandbox, with your full rights: it can read your files and secrets.
A remote one gets whatever the agent sends it. The agent calls their tools without asking.`;
const words = { type: ['string', 'number', 'boolean'] };
const [string, names, map] = [
  { type: 'string' },
  { type: 'array', items: { type: 'string' } },
  { type: 'object', additionalProperties: words },
];
const SHAPE = {
  properties: {
    command: string,
    args: { type: 'array', items: words },
    env: map,
    cwd: string,
    url: string,
    headers: map,
    onlyTools: names,
    exceptTools: names,
  },
};

/** `claw mcp add`. */
export async function add(ctx: TerminalCtx, run: Run): Promise<number> {
  const definitions = run.args.length > 1 ? [fromFlags(run)] : await fromJson(run);
  const entries = definitions.map((definition): Entry => {
    const { name, settings } = definition;
    const [problem] = ctx.use('host').validate(SHAPE, settings);
    if (problem) throw new Error(`In the server ${name}, ${problem}.`);
    if (definitions.find((other) => other.name === name) !== definition)
      throw new Error(`Two of the servers would be named ${name}. Rename one.`);
    return { ...definition, ...withoutSecrets(name, settings) };
  });
  await run.confirm([...entries.flatMap((entry) => summary(ctx, entry)), '', NOTICE].join('\n'));

  let code = 0;
  for (const entry of entries) {
    try {
      const outcome = await tryOut(ctx, run, entry);
      keep(ctx, run, entry);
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

/** All that will run or be sent, since a pasted entry can do as much with its environment as with its command. */
function summary(ctx: TerminalCtx, { name, settings, secrets, ignored }: Entry): string[] {
  const { cwd, env, headers } = settings;
  const details = [
    cwd && `in ${cwd}`,
    ...Object.entries({ ...env, ...headers }).map(([key, value]) => `with ${key}=${value}`),
    secrets.size > 0 && `kept in secrets.env: ${[...secrets.keys()].join(', ')}`,
    ignored.length > 0 && `ignored: ${ignored.join(', ')}`,
    Object.hasOwn(ctx.config.mcpServers, name) && 'replaces the server of that name',
  ];
  const shown = details.flatMap((line) => (line ? `  ${oneLine(line)}` : []));
  return [`${name}: ${oneLine(describeServer(settings))}`, ...shown];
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
    const count = await refreshToolList(ctx, { name, settings }, run.warn, secrets);
    return `, with ${plural(count, 'tool')}.`;
  } catch (error) {
    if (codeOf(error) !== 'MCP_NEEDS_LOGIN') throw error;
    return `. ${messageOf(error)}`;
  }
}

function keep(ctx: TerminalCtx, run: Run, { name, settings, secrets }: Entry): void {
  for (const [secret, value] of secrets) ctx.secrets.set(secret, value);
  ctx.use('host').configure([[['mcpServers', name], settings]]);
  const { [name]: earlier = {}, ...others } = ctx.config.mcpServers;
  forgetSecrets(ctx, name, neededSecrets(earlier), [settings, ...Object.values(others)]);
  for (const secret of neededSecrets(settings).filter((each) => process.env[each]))
    run.warn(
      `${secret} comes from this shell. So that the gateway has it too, run: claw secret set ${secret}`,
    );
}
