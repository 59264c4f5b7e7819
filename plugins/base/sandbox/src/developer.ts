import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Actor, Context, Conversation, Rights } from '@claw/core';
import { expandHome, readText } from '@claw/core/lib';
import { hostCovers } from '@claw/core/lib/rights';
import { destinationOf } from '@claw/core/lib/network';
import { scrubEnvironment } from './environment.ts';
import { GO_TRUSTS_PROXY } from './interception.ts';
import { LentCredentials } from './lent-credentials.ts';
import type manifest from './manifest.ts';
import type { OwnerPrograms } from './programs.ts';

const CACHES = ['.npm/_cacache', '.cache/pip', '.cache/uv', '.cache/yarn', '.cargo/registry', 'go/pkg/mod'];
/** The sandbox has no ssh keys, so their remotes are reached over HTTPS. */
const FORGES = ['github.com', 'gitlab.com', 'bitbucket.org', 'codeberg.org'];
const CREDENTIAL_HELPER =
  '!f() { test "$1" != get || curl -qsf --noproxy "*" -H "Authorization: Bearer $CLAW_RUN_TOKEN" --data-binary @- "${CLAW_SEND_URL%/*}/git-credential"; }; f';
const ANSWER_WAIT_MS = 15_000;
const GITHUB_API_ORIGINS = ['https://api.github.com', 'https://uploads.github.com'];
const GITHUB_ORIGINS = [
  ...GITHUB_API_ORIGINS,
  'https://github.com',
  'https://codeload.github.com',
  'https://raw.githubusercontent.com',
];
const TOKEN_USER = 'x-access-token';

interface SignIn {
  username: string;
  secret: string;
}

/** Git's settings, by their names in lower case. */
export type GitSettings = Record<string, string | undefined>;

/** What the developer grant lends a command. It is fetched from the owner's own git and gh, never shared as files. */
export class DeveloperAccess {
  readonly credentials = new LentCredentials();
  readonly #ctx: Context<typeof manifest>;
  readonly #programs: OwnerPrograms;
  readonly #rights: Rights;
  readonly #remotes: string[];
  readonly #signIns = new Map<string, Promise<SignIn | undefined>>();

  constructor(ctx: Context<typeof manifest>, programs: OwnerPrograms, { rights, turn }: Actor) {
    const grants = rights.developer ? ctx.use('policy').grants(turn.conversation.agent) : [];
    this.#remotes = grants.flatMap(({ kind, value }) => (kind === 'developer' && value) || []);
    this.#rights = rights;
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
    const file = resolve('/', expandHome(settings['core.excludesfile'] ?? join(gitConfigFolder(), 'ignore')));
    return (this.#programs.isOwners(file) && readText(file)) || '';
  }

  /** What a command gets as GH_TOKEN. */
  async lendGithubToken(): Promise<string | undefined> {
    const secret = await this.#githubToken();
    if (!secret) return undefined;
    const placeholder = this.credentials.lend({ origins: GITHUB_ORIGINS, username: TOKEN_USER, secret });
    // The proxy does not see what goes to a granted host, and so cannot put the token in.
    const isSeen =
      GO_TRUSTS_PROXY && !GITHUB_API_ORIGINS.some((origin) => isListed(this.#rights.hosts, origin));
    return isSeen ? placeholder : secret;
  }

  /** Answers git's credential protocol, for the hosts that the command reaches with no question. */
  async lendCredentials(request: string): Promise<string> {
    const { protocol = '', host = '', username = '' } = parseCredentialFields(request);
    const plain = /^https?$/.test(protocol) && /^[\w.:[\]-]+$/.test(host) && /^[\w.@+-]*$/.test(username);
    const origin = plain ? URL.parse(`${protocol}://${host}`)?.origin : undefined;
    if (!origin) return '';
    const isGranted = isListed(this.#rights.hosts, origin);
    if (!isGranted && !isListed(this.#rights.readHosts, origin) && !(await this.hasRemoteAt(origin)))
      return '';

    const found = await this.#signIn(origin, username);
    if (!found) return '';
    const password = isGranted ? found.secret : this.credentials.lend({ ...found, origins: [origin] });
    return `username=${found.username}\npassword=${password}\n`;
  }

  /**
   * Whether the grant covers pushing to a remote. The owner must have a sign-in at its host, since the remote of
   * a clone may be a stranger's server, which would take a push from anyone.
   */
  async covers(remote: string): Promise<boolean> {
    return this.#remotes.includes(remote) && this.hasRemoteAt(new URL(remote).origin);
  }

  async hasRemoteAt(origin: string): Promise<boolean> {
    return this.#remotes.some((remote) => remote.startsWith(`${origin}/`)) && !!(await this.#signIn(origin));
  }

  #signIn(origin: string, username = ''): Promise<SignIn | undefined> {
    const { protocol, host } = new URL(origin);
    const question = `protocol=${protocol.slice(0, -1)}\nhost=${host}\n${username && `username=${username}\n`}\n`;
    if (!this.#signIns.has(question)) this.#signIns.set(question, this.#fill(origin, question));
    return this.#signIns.get(question)!;
  }

  async #fill(origin: string, question: string): Promise<SignIn | undefined> {
    const found = parseCredentialFields((await this.#ask('git', ['credential', 'fill'], question)) ?? '');
    const secret =
      found.password ?? (origin === 'https://github.com' ? await this.#githubToken() : undefined);
    if (!secret) return undefined;
    this.#ctx.use('host').mask('GIT_PASSWORD', secret);
    return { username: found.username ?? TOKEN_USER, secret };
  }

  async #githubToken(): Promise<string | undefined> {
    const { GH_TOKEN, GITHUB_TOKEN } = process.env;
    const token = GH_TOKEN || GITHUB_TOKEN || (await this.#ask('gh', ['auth', 'token']));
    if (token) this.#ctx.use('host').mask('GH_TOKEN', token);
    return token;
  }

  /** Runs in the root folder, so that no repository's settings apply. Nothing, if the program has no answer. */
  #ask(name: string, args: string[], input = ''): Promise<string | undefined> {
    const program = this.#programs.find(name);
    if (!program) return Promise.resolve(undefined);
    const env = { ...scrubEnvironment('host'), PATH: this.#programs.path.join(':') };
    return new Promise((answer) => {
      const child = execFile(program, args, { cwd: '/', env, timeout: ANSWER_WAIT_MS }, (error, stdout) =>
        answer(error ? undefined : stdout.trim() || undefined),
      );
      child.stdin!.on('error', () => undefined).end(input);
    });
  }
}

/** Git's lowest layer of settings in the sandbox, so that a repository's own still win. */
export function buildGitConfig(
  { turn: { conversation }, rights }: Actor,
  ignoreFile: string,
  certificates: string,
  owner?: GitSettings,
): string {
  const identity = actsForOwner(conversation) ? owner : undefined;
  const lent = rights.developer ? owner : undefined;
  const lines = [
    ...(existsSync('/etc/gitconfig') ? ['[include]', 'path = /etc/gitconfig'] : []),
    // So that a plain `git push` works on a new branch.
    '[push]',
    'default = current',
    '[user]',
    `name = ${JSON.stringify(identity?.['user.name'] ?? `claw (${conversation.agent})`)}`,
    `email = ${JSON.stringify(identity?.['user.email'] ?? 'claw@localhost')}`,
    ...(ignoreFile ? ['[core]', `excludesFile = ${JSON.stringify(ignoreFile)}`] : []),
    '[http]',
    `sslCAInfo = ${JSON.stringify(certificates)}`,
    '[init]',
    `defaultBranch = ${JSON.stringify(lent?.['init.defaultbranch'] ?? 'main')}`,
    ...FORGES.flatMap((host) => [
      `[url "https://${host}/"]`,
      `insteadOf = git@${host}:`,
      `insteadOf = ssh://git@${host}/`,
    ]),
    ...(lent ? ['[credential]', 'helper =', `helper = ${JSON.stringify(CREDENTIAL_HELPER)}`] : []),
  ];
  return `${lines.join('\n')}\n`;
}

/** On a Mac without the developer tools, running git opens a dialog, so it is not run for someone who never has. */
export function hasGitSettings(): boolean {
  const files = [
    process.env.GIT_CONFIG_GLOBAL,
    join(homedir(), '.gitconfig'),
    join(gitConfigFolder(), 'config'),
  ];
  return files.some((file) => file && existsSync(file));
}

function gitConfigFolder(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git');
}

/** A guest or a confined skill does not learn the owner's name and address, or commit under them. */
function actsForOwner({ audience, profile }: Conversation): boolean {
  return audience === 'private' && (!profile || !!profile.inherited);
}

function isListed(hosts: string[], origin: string): boolean {
  const { name, port } = destinationOf(new URL(origin));
  return hosts.some((entry) => hostCovers(entry, `${name}:${port}`));
}

function parseCredentialFields(text: string): Record<string, string | undefined> {
  return Object.fromEntries(Array.from(text.matchAll(/^(\w+)=(.*)$/gm), ([, key, value]) => [key, value]));
}
