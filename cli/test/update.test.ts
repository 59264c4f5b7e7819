// Real npm and git, offline, on small releases that are cut from the build.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { tempDir } from '@claw/core/testing';
import { expect, onTestFinished, test } from 'vitest';
import { Home, ROOT } from '../../test/support/home.ts';

const PLUGINS = ['store', 'history', 'outbox', 'inbox', 'http'];

function machine() {
  const home = new Home();
  const git = { GIT_AUTHOR_NAME: 'test', GIT_COMMITTER_NAME: 'test', EMAIL: 'test@example.com' };
  Object.assign(home.env, git, {
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
    npm_config_audit: 'false',
  });
  const exec = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd, env: home.env });
  const clawAt = (dir) => {
    const claw = (...args) =>
      exec('/', process.execPath, join(dir, 'cli/bin/claw.js'), ...args).then(
        ({ stdout }) => stdout.trim(),
        ({ stderr }) => `FAILED ${stderr}`,
      );
    onTestFinished(() => home.try('gateway', 'stop'));
    return claw;
  };
  return { home, exec, clawAt };
}

/** `NOTE` tells releases apart. */
function release(dir, note, plugins = PLUGINS, scripts = {}) {
  rmSync(join(dir, 'cli/dist/plugins'), { recursive: true, force: true });
  const filter = (from) => !/dist\/(kit|plugins)$/.test(from);
  for (const path of ['cli/bin', 'cli/dist', ...plugins.map((name) => `cli/dist/plugins/${name}`)])
    cpSync(join(ROOT, path), join(dir, path), { recursive: true, filter });
  const claw = { name: 'claw', version: '0.1.0' };
  writeFileSync(join(dir, 'package.json'), JSON.stringify({ ...claw, type: 'module', scripts }));
  writeFileSync(
    join(dir, 'package-lock.json'),
    JSON.stringify({ ...claw, lockfileVersion: 3, packages: { '': claw } }),
  );
  writeFileSync(join(dir, 'NOTE'), note);
  return dir;
}

const noteIn = (dir) => readFileSync(join(dir, 'NOTE'), 'utf8');

test('a package is updated once its plugins fit, goes back by itself when the gateway fails, and on request', async () => {
  const { home, clawAt } = machine();
  const installed = release(join(tempDir(), 'claw'), 'one');
  const claw = clawAt(installed);
  const status = async () => JSON.parse(await claw('gateway', 'status', '--json'));
  await home.install('mine', { requires: { inbox: '^1' } }, 'export default () => {};');
  await claw('gateway', 'start');
  expect(await claw('update', 'claw')).toContain('neither a file here nor a URL');

  const next = release(tempDir(), 'no inbox', ['store', 'http']);
  expect(await claw('update', next, '--yes')).toMatch(
    /Nothing was changed[^]*mine: it needs the inbox service/,
  );

  release(next, 'broken');
  writeFileSync(join(next, 'cli/dist/plugins/inbox/index.js'), 'throw new Error("Oops");');
  expect(await claw('update', next, '--yes')).toMatch(/Oops[^]*is back/);
  expect([noteIn(installed), (await status()).broken]).toEqual(['one', []]);

  release(next, 'two');
  expect(await claw('update', next, '--yes')).toContain('Updated');
  expect([noteIn(installed), (await status()).ready]).toEqual(['two', true]);
  expect(existsSync(join(home.dir, 'state/backups/before-update.tgz'))).toBe(true);
  expect(await claw('update')).toContain('up to date');

  expect(await claw('update', '--rollback', '--yes')).toContain('Went back');
  expect(noteIn(installed)).toBe('one');
}, 120_000);

test('a clone follows its upstream with one build, and keeps changes that are not committed', async () => {
  const { home, exec, clawAt } = machine();
  const [upstream, installed] = [tempDir(), join(tempDir(), 'my claw')];
  const prepare = 'mkdir -p core/dist && cp NOTE core/dist && cat NOTE >> ~/builds';
  const commit = async (note) => {
    await exec(
      release(upstream, note, PLUGINS, { prepare }),
      'sh',
      '-c',
      `git init -q && git add . && git commit -qm "Say ${note}"`,
    );
  };
  await commit('one');
  mkdirSync(installed);
  await exec(installed, 'git', 'clone', '-q', upstream, '.');
  await exec(installed, 'npm', 'ci');
  const claw = clawAt(installed);
  expect(await claw('update', '--rollback', '--yes')).toContain('no earlier version');
  expect(await claw('update')).toContain('up to date');

  await commit('two');
  writeFileSync(join(installed, 'NOTE'), 'mine');
  expect(await claw('update', '--yes')).toContain('not committed');
  writeFileSync(join(installed, 'NOTE'), 'one');
  expect(await claw('update', '--yes')).toContain('Updated');
  const notes = () => [noteIn(installed), noteIn(join(installed, 'core/dist'))];
  expect(notes()).toEqual(['two', 'two']);
  await claw('update', '--rollback', '--yes');
  expect(notes()).toEqual(['one', 'one']);
  expect(readFileSync(join(home.userHome, 'builds'), 'utf8')).toBe('onetwo');
}, 120_000);
