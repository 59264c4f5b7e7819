import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { tempDir } from '@claw/core/testing';
import { beforeEach, onTestFinished, vi } from 'vitest';
import { startClaw } from './subagents.ts';
import { bundledPlugin } from './plugins.ts';

/** Skips the file's tests where the sandbox cannot run, except in CI. */
export function needsSandbox() {
  const trial = 'bwrap --unshare-all --ro-bind / / true && socat -V && git --version && curl --version';
  const works = spawnSync('sh', ['-c', trial]).status === 0;
  beforeEach(({ skip }) => skip(!works && !process.env.CI, 'needs bubblewrap, socat, git and curl'));
}

export function put(path, text, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
  return path;
}

/** Prints the names of the attempts that worked. */
export const attempts = (named) =>
  Object.entries(named)
    .map(([name, command]) => `{ ${String(command)}; } >/dev/null 2>&1 && echo ${name}`)
    .join('\n') + '\ntrue';

/** A command line that is easy to find among the machine's processes, and never ends. */
export function sleeper() {
  const seconds = `9999.${Math.floor(Math.random() * 1e9)}`;
  const isIt = (file) => {
    try {
      return readFileSync(file, 'utf8') === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { command: `sleep ${seconds}`, count: () => globSync('/proc/[0-9]*/cmdline').filter(isIt).length };
}

export async function startServer(listener = (_, response) => response.end('served')) {
  const requests = [];
  const server = createServer(
    (request, response) => (requests.push(request.url), listener(request, response)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  const { port } = server.address();
  return { port, requests, close, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}

/** Git's smart HTTP, with one empty repository, for the user "ann" with this password. */
export async function startGitServer(password) {
  const root = tempDir();
  const git = (...args) => execFileSync('git', ['-C', join(root, 'site.git'), ...args], { encoding: 'utf8' });
  execFileSync('git', ['init', '-q', '--bare', '-b', 'main', join(root, 'site.git')]);
  const server = await startServer(async (request, response) => {
    const body = await buffer(request);
    if (request.headers.authorization !== `Basic ${btoa(`ann:${password}`)}`) {
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    }
    const [path, query = ''] = request.url.split('?');
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'ann',
      REQUEST_METHOD: request.method,
      PATH_INFO: path,
      QUERY_STRING: query,
      CONTENT_TYPE: request.headers['content-type'],
    };
    const backend = execFile('git', ['http-backend'], { env, encoding: 'buffer' }, (_, output) => {
      const end = output.indexOf('\r\n\r\n');
      const headers = String(output.subarray(0, end))
        .split('\r\n')
        .flatMap((line) => line.split(': '));
      response.writeHead(200, headers).end(output.subarray(end + 4));
    });
    backend.stdin.on('error', () => {}).end(body);
  });
  return { ...server, git, remote: `${server.url}/site.git` };
}

/** The real plugins in this process, for a user with an empty home folder. The test plays the owner. */
export async function startShell({ config = {}, env = () => ({}), home, more = [] } = {}) {
  const userHome = tempDir();
  for (const [name, value] of Object.entries({ HOME: userHome, ...env(userHome) })) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());

  const plugins = ['sandbox', 'tool-shell', ...more].map((name) => bundledPlugin(name));
  const claw = await startClaw({ plugins, config, home });
  const [sent, questions, answers] = [[], [], []];
  (await claw.kernel.find('outbox')).attach(
    'test',
    {
      deduplicates: false,
      split: async (output) => [output],
      pace: async () => {},
      async send({ to, text, buttons }) {
        if (!buttons) return void sent.push(text);
        questions.push({ text, labels: buttons.map(({ label }) => label) });
        const label = answers.shift() ?? 'No';
        const [, name, rest] = /^\/(\w+) (.*)$/.exec(buttons.find((button) => button.label === label).reply);
        await (
          await claw.kernel.load('commands', name)
        )(rest, { inputs: [{ replyTo: to }] });
      },
    },
    new AbortController().signal,
  );

  /** One turn with one call. Resolves to its result. */
  function call(tool, args, input = {}) {
    claw.parent.script([[tool, args]]);
    return claw.ask('Go.', input);
  }
  return {
    ...claw,
    userHome,
    sent,
    questions,
    call,
    answer: (...labels) => void answers.push(...labels),
    grant: (kind, value = '') => claw.policy.grant('main', { kind, value: String(value) }),
    shell: (command, more = {}, input = {}) => call('shell', { command, ...more }, input),
  };
}

export const idOf = (result) => /process (\w+):/.exec(result)[1];
