import { hash } from 'node:crypto';
import { join } from 'node:path';
import type { Context } from '@claw/core';
import { readText, replaceFile } from '@claw/core/lib';
import { Api } from './api.ts';

export interface Settings {
  tokenEnv: string;
  apiRoot: string;
  cdnRoot: string;
}

/** What a login gives besides the token. */
export interface Binding {
  bot: string;
  /** Who scanned the code. */
  user?: string;
  /** The server that this bot lives on. */
  root: string;
}

export interface Credentials extends Binding {
  api: Api;
  token: string;
}

type Plugin = Pick<Context, 'secrets' | 'dataDir'>;

/** Nothing before the first login. A token that came from elsewhere is used at `apiRoot`. */
export function loadCredentials(ctx: Plugin, settings: Settings): Credentials | undefined {
  const token = ctx.secrets.get(settings.tokenEnv)?.trim();
  if (!token) return undefined;
  const print = fingerprint(settings, token);
  const stored = JSON.parse(readText(join(ctx.dataDir('secret'), `${print}.json`)) ?? '{}');
  const binding: Binding = stored.version === 1 ? stored : { bot: print, root: settings.apiRoot };
  return { ...binding, token, api: new Api(binding.root, token) };
}

/** The binding is filed under its token, so a running gateway never sees one with the other's half. */
export function saveCredentials(ctx: Plugin, settings: Settings, token: string, binding: Binding): void {
  const file = join(ctx.dataDir('secret'), `${fingerprint(settings, token)}.json`);
  replaceFile(file, JSON.stringify({ version: 1, ...binding }));
  ctx.secrets.set(settings.tokenEnv, token);
}

function fingerprint({ apiRoot }: Settings, token: string): string {
  return hash('sha256', `${new Api(apiRoot).root} ${token}`).slice(0, 16);
}
