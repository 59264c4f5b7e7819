import { RegistryApi, RegistryError, tokenName } from '@claw/registry/client';
import type { HostCommand } from './command.ts';
import { settingsOf } from './plugin-installer.ts';
import { registryOf } from './registry.ts';
import { askSecret } from '../operations/secret.ts';

export const login: HostCommand = async (run, { profile }) => {
  const { url } = registryOf(run, profile);
  const token = (run.options.token as string | undefined)?.trim() ?? (await askSecret(`Token for ${url}`));
  if (!/^[\w-]+$/.test(token))
    throw new Error("That is not a token. The registry's operator makes one with `claw registry token`.");
  const { user } = await new RegistryApi(url, { get: () => token }).whoami().catch((error: unknown) => {
    if (!(error instanceof RegistryError && error.status === 401)) throw error;
    throw new Error(`${url} does not accept that token. Ask its operator for a new one.`);
  });

  const name = tokenName(url);
  profile.secrets.set(name, token);
  profile.changed = true;
  run.print(`Logged in to ${url} as ${user}. The token is stored as ${name}.`);
  // A later login must not move where every name is looked up.
  if (!settingsOf(profile).url) {
    profile.configure([[['registry', 'url'], url]]);
    run.print('Names are now looked up there. `claw config unset registry.url` undoes that.');
  }
  if (profile.secrets.get(name) !== token)
    run.warn(`${name} has another value in the environment, and that one is used.`);
  if (/^http:\/\/(?!(localhost|127\.0\.0\.1|\[::1\])(:|\/|$))/.test(url))
    run.warn('With http, the token crosses the network unencrypted.');
};

export const logout: HostCommand = (run, { profile }) => {
  const { url } = registryOf(run, profile);
  if (!profile.secrets.names().includes(tokenName(url))) throw new Error(`You are not logged in to ${url}.`);
  profile.secrets.set(tokenName(url), undefined);
  profile.changed = true;
  run.print(`Logged out of ${url}. The token itself works until the operator revokes it.`);
};

export const whoami: HostCommand = async (run, { profile }) => {
  const identity = await registryOf(run, profile).whoami();
  const { user, admin, teams } = identity;
  const line = `${user}${admin ? ' (admin)' : ''}${teams.length > 0 ? `, in ${teams.join(', ')}` : ''}`;
  run.print(run.options.json ? JSON.stringify(identity, undefined, 2) : line);
};
