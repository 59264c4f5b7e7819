import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Context } from '@claw/core';
import { expandHome, hostCovers, readText, splitHost } from '@claw/core/lib';
import { scrubbed } from './environment.ts';
import type manifest from './manifest.ts';
import type { Programs } from './programs.ts';

const CACHES = ['.npm/_cacache', '.cache/pip', '.cache/uv', '.cache/yarn', '.cargo/registry', 'go/pkg/mod'];
/** The sandbox has no ssh keys, so their remotes are reached over HTTPS. */
const FORGES = ['github.com', 'gitlab.com', 'bitbucket.org', 'codeberg.org'];
const CREDENTIAL_HELPER =
  '!f() { test "$1" != get || curl -qsf --noproxy "*" -H "Authorization: Bearer $CLAW_RUN_TOKEN" --data-binary @- "${CLAW_SEND_URL%/*}/git-credential"; }; f';
const ANSWER_WAIT_MS = 15_000;

/** Git's settings, by their names in lower case. */
export type GitSettings = Record<string, string | undefined>;

/** What the developer grant lends a command. It is fetched from the owner's own git and gh, never shared as files. */
export class Developer {
  readonly #ctx: Context<typeof manifest>;
  readonly #programs: Programs;

  constructor(ctx: Context<typeof manifest>, programs: Programs) {
    this.#ctx = ctx;
    this.#programs = programs;
  }

  caches(): string[] {
    return CACHES.map((name) => join(homedir(), name)).filter((path) => this.#programs.isOwners(path));
  }

  /** The owner's own git settings as they hold in a folder, since `includeIf` may give it another identity. */
  async settings(folder: string): Promise<GitSettings> {
    const args = ['-C', existsSync(folder) ? folder : '/', 'config', '--list', '--show-scope', '--null'];
    const entries = ((await this.#ask('git', args)) ?? '').matchAll(/(\w+)\0([^\n\0]*)\n?([^\0]*)\0/g);
    const owners = entries.filter(([, scope]) => scope === 'system' || scope === 'global');
    return Object.fromEntries(owners.map(([, , key, value]) => [key, value]));
  }

  /** What the owner has git ignore everywhere, and so what `git add` must leave out here too. */
  ignored(settings: GitSettings): string {
    const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore');
    const file = resolve('/', expandHome(settings['core.excludesfile'] ?? usual));
    return (this.#programs.isOwners(file) && readText(file)) || '';
  }

  async githubToken(): Promise<string | undefined> {
    const { GH_TOKEN, GITHUB_TOKEN } = process.env;
    const token = GH_TOKEN || GITHUB_TOKEN || (await this.#ask('gh', ['auth', 'token']));
    if (token) this.#ctx.use('host').mask('GH_TOKEN', token);
    return token;
  }

  /** Answers git's credential protocol, for granted hosts only. */
  async credentials(request: string, hosts: string[]): Promise<string> {
    const { protocol = '', host = '', username = '' } = fieldsOf(request);
    const { name, port = protocol === 'http' ? '80' : '443' } = splitHost(host);
    const plain = /^https?$/.test(protocol) && /^[\w.:[\]-]+$/.test(host) && /^[\w.@+-]*$/.test(username);
    if (!plain || !hosts.some((entry) => hostCovers(entry, `${name}:${port}`))) return '';

    const question = `protocol=${protocol}\nhost=${host}\n${username && `username=${username}\n`}\n`;
    const found = fieldsOf((await this.#ask('git', ['credential', 'fill'], question)) ?? '');
    const password = found.password ?? (host === 'github.com' ? await this.githubToken() : undefined);
    if (!password) return '';
    this.#ctx.use('host').mask('GIT_PASSWORD', password);
    return `username=${found.username ?? 'x-access-token'}\npassword=${password}\n`;
  }

  /** Runs in the root folder, so that no repository's settings apply. Nothing, if the program has no answer. */
  #ask(name: string, args: string[], input = ''): Promise<string | undefined> {
    const program = this.#programs.find(name);
    if (!program) return Promise.resolve(undefined);
    const env = { ...scrubbed('host'), PATH: this.#programs.path.join(':') };
    return new Promise((answer) => {
      const child = execFile(program, args, { cwd: '/', env, timeout: ANSWER_WAIT_MS }, (error, stdout) =>
        answer(error ? undefined : stdout.trim() || undefined),
      );
      child.stdin!.on('error', () => undefined).end(input);
    });
  }
}

/** Git's lowest layer of settings in the sandbox, so that a repository's own still win. */
export function gitConfig(agent: string, ignoreFile: string, owner?: GitSettings): string {
  const lines = [
    ...(existsSync('/etc/gitconfig') ? ['[include]', 'path = /etc/gitconfig'] : []),
    // A granted project's own settings are read-only, so a new branch cannot be given an upstream.
    '[push]',
    'default = current',
    '[user]',
    `name = ${JSON.stringify(owner?.['user.name'] ?? `claw (${agent})`)}`,
    `email = ${JSON.stringify(owner?.['user.email'] ?? 'claw@localhost')}`,
    ...(ignoreFile ? ['[core]', `excludesFile = ${JSON.stringify(ignoreFile)}`] : []),
    '[init]',
    `defaultBranch = ${JSON.stringify(owner?.['init.defaultbranch'] ?? 'main')}`,
    ...FORGES.flatMap((host) => [
      `[url "https://${host}/"]`,
      `insteadOf = git@${host}:`,
      `insteadOf = ssh://git@${host}/`,
    ]),
    ...(owner ? ['[credential]', 'helper =', `helper = ${JSON.stringify(CREDENTIAL_HELPER)}`] : []),
  ];
  return `${lines.join('\n')}\n`;
}

function fieldsOf(text: string): Record<string, string | undefined> {
  return Object.fromEntries(Array.from(text.matchAll(/^(\w+)=(.*)$/gm), ([, key, value]) => [key, value]));
}
