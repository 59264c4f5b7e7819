// What adding a server takes, at a terminal or from a chat.
import { oneLine } from '@claw/core/lib';
import type { ServerDefinition } from './definitions.ts';
import { withoutSecrets } from './secrets.ts';
import { describeServer, forgetSecrets, neededSecrets, type SharedCtx } from './settings.ts';

/** A server whose secrets have been taken out of its settings. */
export type Entry = ServerDefinition & { secrets: Map<string, string> };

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

export function toEntries(ctx: SharedCtx, definitions: ServerDefinition[]): Entry[] {
  return definitions.map((definition): Entry => {
    const { name, settings } = definition;
    const [problem] = ctx.use('host').validate(SHAPE, settings);
    if (problem) throw new Error(`In the server ${name}, ${problem}.`);
    if (definitions.find((other) => other.name === name) !== definition)
      throw new Error(`Two of the servers would be named ${name}. Rename one.`);
    return { ...definition, ...withoutSecrets(name, settings) };
  });
}

export function describeAddition(ctx: SharedCtx, entries: Entry[]): string {
  return [...entries.flatMap((entry) => summary(ctx, entry)), '', NOTICE].join('\n');
}

/** All that will run or be sent, since a pasted entry can do as much with its environment as with its command. */
function summary(ctx: SharedCtx, { name, settings, secrets, ignored }: Entry): string[] {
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

export function keepServer(ctx: SharedCtx, { name, settings, secrets }: Entry): void {
  for (const [secret, value] of secrets) ctx.secrets.set(secret, value);
  ctx.use('host').configure([[['mcpServers', name], settings]]);
  const { [name]: earlier = {}, ...others } = ctx.config.mcpServers;
  forgetSecrets(ctx, name, neededSecrets(earlier), [settings, ...Object.values(others)]);
}
