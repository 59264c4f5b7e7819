import { valueAt } from '@claw/core/lib';
import { stringify } from 'yaml';
import { readValue } from '../config-file.ts';
import { type SchemaNode, schemasFor, unknownKeys } from '../config-schema.ts';
import { allows } from '../config-values.ts';
import type { Profile } from '../profile.ts';
import type { HostCommand } from './command.ts';

export const path: HostCommand = ({ print }, { profile }) => print(profile.paths.config);

export const get: HostCommand = ({ args: [key], options, print }, { profile }) => {
  if (profile.unreadable) throw profile.unreadable;
  const keys = key?.split('.') ?? [];
  const value =
    valueAt(profile.values, keys) ?? describe(profile, keys).find((schema) => 'default' in schema)?.default;
  if (value === undefined) throw new Error(`${key} is not set.`);
  if (options.json) print(JSON.stringify(value, undefined, 2));
  else print(typeof value === 'string' ? value : stringify(value).trimEnd());
};

export const set: HostCommand = ({ args: [key, text], print }, { profile }) => {
  const keys = key!.split('.');
  const schemas = describe(profile, keys);
  // Text stays text, so a colon or a # in a message is not read as YAML.
  profile.configure([[keys, allows(schemas, 'string') ? text : readValue(key!, text!, schemas)]]);
  print(`Set ${key}.`);
};

export const unset: HostCommand = ({ args: [key], print }, { profile }) => {
  const keys = key!.split('.');
  // A misspelt key that is in the file can be removed.
  if (valueAt(profile.values, keys) === undefined) describe(profile, keys);
  profile.configure([[keys, undefined]]);
  print(`Unset ${key}.`);
};

export const check: HostCommand = ({ print, warn }, { profile }) => {
  if (profile.unreadable) throw profile.unreadable;
  const problems = profile.problems();
  for (const problem of problems) warn(`${profile.paths.config}: ${problem}`);
  if (problems.length === 0) print(`${profile.paths.config} is valid.`);
  return problems.length > 0 ? 1 : 0;
};

/** The schemas of a setting. Throws, with the nearest key, if there is no such setting. */
function describe(profile: Profile, keys: string[]): SchemaNode[] {
  const sample = keys.reduceRight<unknown>((value, key) => ({ [key]: value }), true);
  const [unknown] = unknownKeys(profile.schemas(), sample);
  if (unknown) throw new Error(`${profile.paths.config}: ${unknown}`);
  return keys.reduce(schemasFor, profile.schemas());
}
