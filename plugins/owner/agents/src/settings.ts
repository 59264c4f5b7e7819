// By convention, a setting that names an agent is called `agent`, or is an item of a list called `agents`.
import { valueAt } from '@claw/core/lib';
import type { Names } from './unfinished.ts';

type SettingChange = [path: string[], value: unknown];

/** The changes that make config.yaml follow the agent. Throws if a removal would leave a setting leading nowhere. */
export function planSettings(config: unknown, { from, to, isRemoval }: Names): SettingChange[] {
  const paths = findSettingsNaming(from, config, []);
  if (isRemoval && paths.length > 0) {
    const keys = paths.map((path) => path.join('.')).join(', ');
    throw new Error(`These settings lead to ${from}: ${keys}. Remove them, or name another agent there.`);
  }
  const changes = paths.map((path): SettingChange => [path, to]);
  const ownSettings = valueAt(config, ['agents', from]);
  if (ownSettings) changes.push([['agents', to], ownSettings], [['agents', from], undefined]);
  return changes;
}

function findSettingsNaming(agent: string, value: unknown, path: string[]): string[][] {
  if (typeof value === 'object' && value !== null)
    return Object.entries(value).flatMap(([key, inner]) => findSettingsNaming(agent, inner, [...path, key]));
  const namesAgent = path.at(-1) === 'agent' || path.at(-2) === 'agents';
  return namesAgent && value === agent ? [path] : [];
}
