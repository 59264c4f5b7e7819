// Reads the servers that other programs keep in JSON, and that READMEs give to be pasted.
import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { expandHome, isRecord, messageOf } from '@claw/core/lib';
import { parseJson } from '@claw/core/lib/json';
import { split } from 'shlex';
import type { ServerSettings } from './settings.ts';

type Fields = Record<string, unknown>;

export interface ServerDefinition {
  name: string;
  settings: ServerSettings;
  /** Its keys that claw has no use for. */
  ignored: string[];
}

const CONTAINERS = ['mcpservers', 'servers', 'contextservers', 'mcp'];
const READ = `command args env environment cwd url serverurl httpurl headers enabled disabled type transport
  onlytools includetools excepttools excludetools disabledtools toolfilter timeoutseconds idleseconds`.split(
  /\s+/,
);
const MAX_JSON_CHARS = 8 * 2 ** 20;

/** Each server's name and fields, as they are written. */
export function readServers(given: string): [string, Fields][] {
  if (given.length > MAX_JSON_CHARS) throw new Error('That is over 8 MiB, too large for a list of servers.');
  const bare = given.trim().replaceAll(/^```.*|```$/g, '');
  // A README often shows only the entry that goes inside `mcpServers`.
  const text = /^\s*"/.test(bare) ? `{${bare}\n}` : bare;
  const servers = serversIn(read(text));
  if (servers.length > 0) return servers;
  throw new Error(
    'There is no server in that JSON. It should look like {"mcpServers": {"NAME": {"command": …}}}.',
  );
}

function read(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw new Error(`That cannot be added: ${messageOf(error)}`, { cause: error });
  }
}

function serversIn(value: unknown): [string, Fields][] {
  const fields = normalised(value);
  const container = CONTAINERS.find((key) => isRecord(fields[key]) && !isServer(fields[key]));
  if (container) return serversIn(fields[container]);
  const entries = Object.entries(isRecord(value) ? value : {}).filter(([, each]) => isRecord(each));
  return entries.some(([, each]) => isServer(each)) ? (entries as [string, Fields][]) : [];
}

/** A server in claw's terms. Its relative paths start at `folder`. */
export function toServerDefinition(given: string, written: Fields, folder: string): ServerDefinition {
  const name = serverName(given);
  const fields = normalised(withReferences(written, folder));
  const url = fields.url ?? fields.serverurl ?? fields.httpurl;
  if (!url === !fields.command) throw new Error(`The server "${given}" needs either a command or a url.`);

  const filter = normalised(fields.toolfilter);
  const settings = {
    ...(url ? { url, headers: fields.headers } : commandOf(fields, folder)),
    enabled: fields.disabled === true || fields.enabled === false ? false : undefined,
    onlyTools: fields.onlytools ?? fields.includetools ?? filter.include,
    exceptTools: fields.excepttools ?? fields.excludetools ?? fields.disabledtools ?? filter.exclude,
    timeoutSeconds: fields.timeoutseconds,
    idleSeconds: fields.idleseconds,
  };
  const isEmpty = (value: unknown): boolean =>
    value === undefined || /^(null|\[\]|\{\})$/.test(JSON.stringify(value));
  return {
    name,
    settings: Object.fromEntries(Object.entries(settings).filter(([, value]) => !isEmpty(value))),
    ignored: Object.keys(written).filter((key) => !READ.includes(plainKey(key)) && !isEmpty(written[key])),
  };
}

export function serverName(given: string): string {
  const words = given
    .normalize('NFKD')
    .toLowerCase()
    .replaceAll(/\p{M}/gu, '')
    .match(/[a-z\d]+/g);
  if (!words)
    throw new Error(`The name "${given}" needs a Latin letter or a digit, since tools are named after it.`);
  return words.join('-').slice(-32).replace(/^-/, '');
}

function commandOf(fields: Fields, folder: string): Fields {
  const isLine =
    typeof fields.command === 'string' && !existsSync(resolve(folder, expandHome(fields.command)));
  const words = [isLine ? split(fields.command as string) : fields.command, fields.args ?? []].flat();
  // What was written for Windows works here without its wrapper.
  const [command, ...args] = /^cmd(\.exe)? \/c /i.test(words.join(' ')) ? words.slice(2) : words;
  const isLocalPath = (word: unknown): boolean =>
    typeof word === 'string' && /[./]/.test(word) && !isAbsolute(word) && existsSync(resolve(folder, word));
  const { cwd = words.some(isLocalPath) ? '.' : undefined } = fields;
  const isRelative = typeof cwd === 'string' && !/^[~$]/.test(cwd);
  return {
    command,
    args,
    env: fields.env ?? fields.environment,
    cwd: isRelative ? resolve(folder, cwd) : cwd,
  };
}

/** Editors have their own ways to write a reference. Keys with no value go. */
function withReferences(fields: Fields, folder: string): Fields {
  return JSON.parse(JSON.stringify(fields), (_, value: unknown) => {
    if (typeof value !== 'string') return value ?? undefined;
    return value
      .replaceAll('${workspaceFolder}', () => folder)
      .replaceAll('${userHome}', '${HOME}')
      .replaceAll(/\$?\{env:(\w+)\}/g, '$${$1}')
      .replaceAll(
        /\$\{input:([^}]+)\}/g,
        (_match, id: string) => `\${${id.toUpperCase().replaceAll(/\W/g, '_')}}`,
      );
  });
}

function isServer(value: unknown): boolean {
  const { command, url, serverurl, httpurl } = normalised(value);
  return [command, url, serverurl, httpurl].some((each) => each && !isRecord(each));
}

function normalised(value: unknown): Fields {
  return Object.fromEntries(
    Object.entries(isRecord(value) ? value : {}).map(([key, each]) => [plainKey(key), each]),
  );
}

function plainKey(key: string): string {
  return key.toLowerCase().replaceAll(/[_-]/g, '');
}
