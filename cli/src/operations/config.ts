import type { OperationCaller, Setting } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { showData, table } from '@claw/core/lib/operations';
import { stringify } from 'yaml';
import { readConfig, readValue } from '../config/file.ts';
import { createConfig, descriptionsAt } from '../config/service.ts';
import { allows } from '../config/values.ts';
import type { configOperations, HandlersOf } from './declarations.ts';
import type { HostParts } from './index.ts';

export default function operations(parts: HostParts): HandlersOf<typeof configOperations> {
  const { profile } = parts;
  const file = profile.paths.config;
  const config = createConfig(profile);
  return {
    'config path': () => file,
    'config get': {
      run({ key }) {
        const value = config.get(key);
        if (value === undefined) throw new Error(`${key} is not set.`);
        return value;
      },
      show: (value) => (typeof value === 'string' ? value : stringify(value).trimEnd()),
    },
    'config describe': { run: ({ key }) => config.describe(key), show: showSettings },
    async 'config set'({ key, value }, caller) {
      const schemas = descriptionsAt(profile, key.split('.')).map(({ schema }) => schema);
      // Text stays text, so a colon or a # in a message is not read as YAML.
      config.set(key, allows(schemas, 'string') ? value : readValue(key, value, schemas));
      await sayWhenItApplies(parts, caller);
      return `Set ${key}.`;
    },
    async 'config unset'({ key }, caller) {
      config.set(key, undefined);
      await sayWhenItApplies(parts, caller);
      return `Unset ${key}.`;
    },
    'config check': {
      run(_, { warn }) {
        const problems = profile.problems(readConfig(file, profile.schemas()));
        for (const problem of problems) warn(`${file}: ${problem}`);
        return problems;
      },
      show: (problems) => (problems.length > 0 ? '' : `${file} is valid.`),
      exitCode: (problems) => (problems.length > 0 ? 1 : 0),
    },
  };
}

/** A terminal has the plugins restarted before it exits. From elsewhere, that is left to the gateway's watch on the file. */
export async function sayWhenItApplies({ kernel }: HostParts, { via, warn }: OperationCaller): Promise<void> {
  if (via === 'terminal') return;
  const isGateway = (await kernel.find('host'))!.role === 'gateway';
  warn(isGateway ? 'It applies once nothing is running.' : 'It applies when claw next starts.');
}

function showSettings(settings: Setting[]): string {
  if (settings.length === 1) {
    const { schema, ...facts } = settings[0]!;
    const { type, enum: choices } = schema as { type?: unknown; enum?: unknown };
    return showData({ ...facts, type, choices });
  }
  return table(settings, {
    empty: 'It has no settings.',
    header: ['KEY', 'VALUE', 'MEANS'],
    row: ({ key, value, default: fallback, description = '' }) => [
      key,
      showValue(value, fallback),
      description,
    ],
  });
}

function showValue(value: unknown, fallback: unknown): string {
  const brief = (shown: unknown): string =>
    oneLine(typeof shown === 'string' ? shown : JSON.stringify(shown), 30);
  if (value !== undefined) return brief(value);
  return fallback === undefined ? '-' : `${brief(fallback)} (default)`;
}
