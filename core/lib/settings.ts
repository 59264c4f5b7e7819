import type { ChannelDeclaration } from '../contracts/channel.ts';
import type { Host } from '../contracts/host.ts';

/** Settings declared with `perAgent`, as they hold for one agent. */
export function forAgent<Config extends { agents: Record<string, object> }>(
  config: Config,
  agent: string,
): Config {
  return { ...config, ...config.agents[agent] };
}

/** The contribution that an instance such as `telegram` or `telegram-work` belongs to. The longest name wins. */
export function kindOf<Kind extends { name: string }>(instance: string, kinds: Kind[]): Kind | undefined {
  return kinds
    .filter(({ name }) => instance === name || instance.startsWith(`${name}-`))
    .toSorted((a, b) => b.name.length - a.name.length)[0];
}

/** What a channel's sender ids look like, if `id` cannot be one. */
export function expectedSenderId(id: string, channel?: ChannelDeclaration): string | undefined {
  const form = channel?.senderId;
  return form && !new RegExp(form.pattern).test(id) ? form.description : undefined;
}

/** Whether a value is what JSON calls an object. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(values: unknown, keys: string[]): unknown {
  return keys.reduce<unknown>(
    (value, key) => (Object.hasOwn(value ?? {}, key) ? (value as Record<string, unknown>)[key] : undefined),
    values,
  );
}

/** As `Host.configured`. */
export function isConfigured(values: object, path: string): boolean {
  const value = valueAt(values, path.split('.')) ?? false;
  return typeof value === 'object' ? Object.keys(value).length > 0 : value !== false;
}

/** Returns the name, or throws if there is no such agent. */
export function knownAgent(host: Pick<Host, 'agents'>, agent: string): string {
  if (host.agents().includes(agent)) return agent;
  throw new Error(`There is no agent "${agent}". See \`claw agent list\`.`);
}
