// The released claw, built from its commit and run as its user ran it.
import { execFile, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MADE_IN, RELEASE, USER_HOME } from '../surroundings.ts';

export const COMMIT = '77ab39a';
/** The release runs on this day, so all that can expire has done so, and no later day changes what a test finds. */
const MADE_ON = Date.parse('2024-03-05T10:00:00Z');
const PATIENCE_MS = 60_000;

const CRONTAB = `#!/bin/sh
if [ "$1" = - ]; then cat > "$HOME/crontab"; exit; fi
cat "$HOME/crontab" 2>/dev/null || { echo 'no crontab for ann' >&2; exit 1; }
`;

const CLOCK = `const shift = ${MADE_ON - Date.now()};
const now = Date.now;
Date.now = () => now() + shift;
globalThis.Date = new Proxy(Date, {
  construct: (Real, args, Kind) => Reflect.construct(Real, args.length > 0 ? args : [Date.now()], Kind),
});
`;

export function write(path, text, mode = 0o644) {
  const file = join(USER_HOME, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { mode });
  return file;
}

export async function until(what, condition) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(50)) {
    const found = await condition();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** A build that an earlier run left is used again. */
function build(): void {
  if (existsSync(join(RELEASE, 'cli/dist/main.js'))) return;
  mkdirSync(RELEASE, { recursive: true });
  const root = join(import.meta.dirname, '../../..');
  const input = execFileSync('git', ['archive', COMMIT], { cwd: root, maxBuffer: Infinity });
  execFileSync('tar', ['-x'], { cwd: RELEASE, input });
  execFileSync('npm', ['ci'], { cwd: RELEASE, stdio: 'inherit' });
}

function removeUserHome(): void {
  // Root's deploys make files immutable.
  spawnSync('chattr', ['-R', '-f', '-i', USER_HOME]);
  rmSync(USER_HOME, { recursive: true, force: true });
}

/** Builds the release, and gives it a user with an empty home folder. */
export function installRelease() {
  build();
  removeUserHome();
  write('bin/crontab', CRONTAB, 0o755);
  writeFileSync(join(MADE_IN, 'clock.mjs'), CLOCK);
  const node = realpathSync(join(RELEASE, 'node_modules/.bin/node'));
  const program = join(RELEASE, 'cli/bin/claw.js');
  const env = {
    PATH: `${USER_HOME}/bin:/usr/local/bin:/usr/bin:/bin`,
    HOME: USER_HOME,
    LANG: 'C.UTF-8',
    TZ: 'UTC',
    NODE_OPTIONS: `--import ${MADE_IN}/clock.mjs`,
  };
  const options = { cwd: USER_HOME, env };
  const servers = [];

  return {
    node,
    /** Resolves to what it printed, and rejects if it failed. */
    run(...args): Promise<string> {
      console.log(`claw ${args.join(' ').slice(0, 100)}`);
      return new Promise((resolve, reject) => {
        const ended = (error, stdout) => (error ? reject(error) : resolve(stdout.trim()));
        execFile(node, [program, ...args], { ...options, timeout: PATIENCE_MS }, ended).stdin.end();
      });
    },
    /** Starts a server, and resolves to its URL. */
    async serve(...args): Promise<string> {
      const child = spawn(node, [program, ...args], options);
      servers.push({ child, closed: once(child, 'close') });
      let printed = '';
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text));
      return (await until(args.join(' '), () => /ready.* at (http:[/\d.]+:\d+)/i.exec(printed)))[1];
    },
    async killServers() {
      for (const { child } of servers) child.kill('SIGKILL');
      await Promise.all(servers.map(({ closed }) => closed));
    },
  };
}
