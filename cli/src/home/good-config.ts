// The gateway keeps the last config that it could use, and runs on that while config.yaml has a fault.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readText, replaceFile } from '@claw/core/lib';
import type { Values } from '../config/file.ts';
import { invalidValues } from '../config/schema.ts';
import type { Paths } from '../paths.ts';
import { Profile } from '../profile.ts';

const FORMAT = 1;

export interface LoadedConfig {
  profile: Profile;
  /** When the file that was read had last been written. */
  editedAt?: number;
  /** What is wrong with the file, when `profile` has the last good config in its place. */
  fault?: string;
}

/** With no good config to go back to, `fresh` is used whatever its faults. */
export function loadUsableConfig(fresh: Profile): LoadedConfig {
  const fault = faultIn(fresh);
  return (fault && loadLastGoodConfig(fresh, fault)) || { profile: fresh, editedAt: fresh.editedAt };
}

/** The last good config, if there is one and it differs. */
export function loadLastGoodConfig(
  { paths, values, editedAt }: Profile,
  fault: string,
): LoadedConfig | undefined {
  const good = lastGood(paths);
  if (!good || isDeepStrictEqual(good, values)) return undefined;
  return { profile: new Profile(paths, good), editedAt, fault };
}

export function keepAsGood(paths: Paths, values: Values): void {
  if (Object.keys(values).length === 0 || isDeepStrictEqual(lastGood(paths), values)) return;
  replaceFile(fileIn(paths), JSON.stringify({ format: FORMAT, config: paths.config, values }));
}

/** A problem that the good config has too, as after a plugin's update, is no reason to go back to it. */
function faultIn(fresh: Profile): string | undefined {
  const { unreadable, values, paths } = fresh;
  if (unreadable) return unreadable.message;
  if (Object.keys(values).length === 0) return `${paths.config} is empty or missing`;
  const good = lastGood(paths);
  if (!good || isDeepStrictEqual(values, good)) return undefined;

  const schemas = fresh.schemas();
  const known = new Set(invalidValues(schemas, good));
  const added = invalidValues(schemas, values).filter((problem) => !known.has(problem));
  return added.length > 0 ? `${paths.config}: ${added.join('; ')}` : undefined;
}

function lastGood(paths: Paths): Values | undefined {
  const { format, config, values } = JSON.parse(readText(fileIn(paths)) ?? '{}');
  return format === FORMAT && config === paths.config ? values : undefined;
}

function fileIn(paths: Paths): string {
  return join(paths.state, 'good-config.json');
}
