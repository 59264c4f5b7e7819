import { text } from 'node:stream/consumers';
import { listing } from '@claw/core/lib';
import { isCancel, password } from '@clack/prompts';
import type { HostCommand } from './command.ts';

/** Typed unseen, or read from stdin. Empty if none was given. */
export async function askSecret(message: string): Promise<string> {
  const given = process.stdin.isTTY ? await password({ message }) : await text(process.stdin);
  return isCancel(given) ? '' : (given?.trim() ?? '');
}

// A value is never an argument, since arguments end up in shell history and in `ps`.
export const set: HostCommand = async ({ args: [name], print, warn }, { profile }) => {
  const value = await askSecret(`Value of ${name}`);
  if (!value) throw new Error(`No value was given, so ${name} was not changed.`);

  profile.secrets.set(name!, value);
  profile.changed = true;
  print(`Stored ${name} in ${profile.paths.secrets}.`);
  if (profile.secrets.get(name!) !== value)
    warn(`${name} has another value in the environment, and that one is used.`);
};

export const list: HostCommand = ({ options, print, warn }, { profile }) => {
  for (const problem of profile.secrets.problems()) warn(problem);
  const secrets = profile.secrets.names().map((name) => ({ name }));
  const empty = 'No secrets are stored. Add one with `claw secret set NAME`.';
  print(listing(secrets, { json: !!options.json, empty, row: ({ name }) => [name] }));
};

export const remove: HostCommand = ({ args: [name], print }, { profile }) => {
  if (!profile.secrets.names().includes(name!))
    throw new Error(`${name} is not stored. See \`claw secret list\`.`);
  profile.secrets.set(name!, undefined);
  profile.changed = true;
  print(`Removed ${name}.`);
};
