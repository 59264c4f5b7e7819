import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import type { AccountConfig, SecretInput } from './config.ts';
import { readJson } from './files.ts';
import type { Source } from './home.ts';

/** For each of claw's settings, OpenClaw's setting and the variable that stands in for it. */
const TOKENS: Record<string, Record<string, ['botToken' | 'token' | 'appToken', string]>> = {
  telegram: { tokenEnv: ['botToken', 'TELEGRAM_BOT_TOKEN'] },
  discord: { tokenEnv: ['token', 'DISCORD_BOT_TOKEN'] },
  slack: { tokenEnv: ['botToken', 'SLACK_BOT_TOKEN'], appTokenEnv: ['appToken', 'SLACK_APP_TOKEN'] },
};

/** One bot or number on a chat app. */
export interface Account {
  kind: string;
  /** `default`, or its key under `accounts`. */
  id: string;
  /** Such as `telegram` or `telegram-work`. */
  name: string;
  enabled: boolean;
  dmPolicy: string;
  config: AccountConfig;
  tokens: { setting: string; variable: string; input?: SecretInput; value?: string }[];
}

export function accountsOf(source: Source): Account[] {
  const { defaults: _, modelByChannel: __, ...channels } = source.config.channels ?? {};
  return Object.entries(channels).flatMap(([key, { accounts = {}, ...common }]) => {
    const kind = key.replace(/^openclaw-/, '');
    const { botToken, token, appToken: _appToken, tokenFile, ...inherited } = common;
    const hasDefault = botToken || token || tokenFile || Object.keys(accounts).length === 0;
    return Object.entries({ ...(hasDefault && { default: {} }), ...accounts }).map(([id, own]) => {
      const config: AccountConfig = { ...(id === 'default' ? common : inherited), ...own };
      return {
        kind,
        id,
        name: id === 'default' ? kind : `${kind}-${id.toLowerCase().replaceAll(/[^a-z\d]/g, '')}`,
        enabled: common.enabled !== false && config.enabled !== false,
        dmPolicy: config.dmPolicy ?? config.dm?.policy ?? 'pairing',
        config,
        tokens: tokensOf(source, kind, id, config),
      };
    });
  });
}

function tokensOf(source: Source, kind: string, id: string, config: AccountConfig): Account['tokens'] {
  return Object.entries(TOKENS[kind] ?? {}).map(([setting, [key, usual]]) => {
    const inFile = config.tokenFile && readText(source.path(config.tokenFile));
    const input = inFile || config[key] || (id === 'default' ? `$${usual}` : undefined);
    const variable = id === 'default' ? usual : `${usual}_${id}`;
    return { setting, variable, input, value: source.vault.reveal(input) };
  });
}

/** The ids of those who may send it a DM. `*` stands for anyone. */
export function sendersOf(source: Source, { kind, id, dmPolicy, config }: Account): string[] {
  if (dmPolicy === 'disabled') return [];
  const listed = (config.allowFrom ?? config.dm?.allowFrom ?? []).map(String).flatMap((entry) => {
    const [, group] = /^accessGroup:(.+)/.exec(entry) ?? [];
    const members = group && source.config.accessGroups?.[group]?.members;
    return members ? [...(members[kind] ?? []), ...(members['*'] ?? [])] : entry;
  });
  const where = 'WHERE channel_key = ? AND account_id = ? ORDER BY sort_order';
  const files = [`${kind}-${id}`, ...(id === 'default' ? [kind] : [])];
  const paired = [
    ...source.state
      .rows<{ entry: string }>('entry', 'channel_pairing_allow_entries', where, kind, id)
      .map(({ entry }) => entry),
    ...files.flatMap(
      (name) =>
        readJson<{ allowFrom?: string[] }>(join(source.dir, `credentials/${name}-allowFrom.json`))
          ?.allowFrom ?? [],
    ),
  ];
  const all = dmPolicy === 'allowlist' ? listed : [...listed, ...paired];
  return [...new Set(all.map((entry) => plainId(kind, source.vault.expand(String(entry)))))];
}

/** An id as claw writes it, without OpenClaw's prefixes. */
export function plainId(kind: string, id: string): string {
  const plain = id.trim().replace(new RegExp(`^((${RegExp.escape(kind)}|tg|user|group|channel):)+`, 'i'), '');
  if (kind === 'whatsapp') return plain.replace(/^\+?(\d+)(@s\.whatsapp\.net)?$/, '+$1');
  return kind === 'slack' ? plain.toUpperCase() : plain.toLowerCase();
}
