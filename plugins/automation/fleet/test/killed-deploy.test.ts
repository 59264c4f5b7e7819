import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { deployed, saying, sourceFolder, tree, unlock } from '../../../../test/support/fleet.ts';
import { put } from '../../../../test/support/sandbox.ts';

const FIRST = {
  workspace: '~/work',
  scripts: [],
  telegram: { account: 'first', bot_token_env: 'TOKEN' },
  config_files: [{ src: 'SOUL.md', immutable: true }, { src: 'IDENTITY.md' }, { src: 'TOOLS.md' }],
  crons: [{ name: 'first', cron: '0 9 * * *', message: 'Plan the day' }],
};

function revise(fix) {
  fix.write('SOUL.md', 'Second SOUL\n');
  fix.declare({
    telegram: { account: 'second', bot_token_env: 'TOKEN' },
    config_files: FIRST.config_files.slice(0, 2),
    state_files: [{ path: 'new.json', seed_if_absent: {} }],
    crons: [{ name: 'second', cron: '0 9 * * *', message: 'Plan the week' }],
  });
}

/** All that a deploy decides, less its times. */
async function outcome({ home, workspace, shelf }) {
  const state = {
    workspace: tree(`${workspace}/`),
    code: tree(`${workspace}/scripts/`),
    locks: spawnSync('lsattr', [`${workspace}/SOUL.md`], { encoding: 'utf8' }).stdout,
    shelf: readdirSync(shelf).filter((name) => name !== 'backups'),
    record: JSON.parse(tree(shelf)['record.json']!),
    config: home.read('config.yaml'),
    jobs: (await home.json('job', 'list')).map(({ id }) => id),
  };
  return JSON.parse(JSON.stringify(state).replaceAll(/\d{4}-[\dT.-]+Z/g, 'TIME'));
}

test.each(['a first deploy', 'an update'])(
  '%s that stops at any step is repaired by the next',
  async (kind) => {
    const fix = sourceFolder(FIRST);
    const { userHome } = fix.home;
    if (kind === 'an update') {
      await fix.deploy();
      revise(fix);
    }
    const snapshots = tempDir();
    const env = {
      SNAPSHOTS: snapshots,
      NODE_OPTIONS: `--import=${import.meta.resolve('../../../../test/support/snapshots.js')}`,
    };
    expect(await fix.home.start(['deploy', fix.dir, '--yes-updates'], { env }).done).toMatchObject({
      code: 0,
    });
    const expected = await outcome(fix);

    const steps = readdirSync(snapshots).filter((name) => !name.includes('.'));
    expect(steps.length).toBeGreaterThan(15);
    for (const step of steps) {
      unlock(userHome);
      rmSync(userHome, { recursive: true });
      renameSync(join(snapshots, step), userHome);
      const locked = readFileSync(join(snapshots, `${step}.locked`), 'utf8').trim();
      if (locked) spawnSync('chattr', ['+i', ...locked.split('\n')]);

      await fix.deploy('--yes-updates');
      expect(await outcome(fix), `step ${step}`).toEqual(expected);
    }
  },
  // It deploys some thirty times.
  180_000,
);

test('SIGKILL in the smoke test leaves the old scripts in use, and the rollback spares a later edit', async () => {
  const fix = await deployed();
  const before = tree(fix.workspace);
  const started = join(fix.home.userHome, 'started');
  for (const name of ['SOUL.md', 'TOOLS.md']) fix.write(name, 'Second\n');
  fix.write('scripts/heartbeat.sh', `touch ${started}; sleep 60`);
  const running = fix.home.start(['deploy', fix.dir, '--yes-updates']);
  await expect.poll(() => existsSync(started)).toBe(true);
  running.process.kill('SIGKILL');
  await running.done;
  expect(await fix.home.run('fleet', 'health')).toBe('fix  ok');
  expect((await fix.home.try('doctor')).stdout).toContain('A deploy of fix has not finished');

  put(join(fix.workspace, 'TOOLS.md'), 'A later edit\n');
  fix.write('scripts/heartbeat.sh', saying({ status: 'ok' }));
  const { stdout, stderr } = await fix.home.try('deploy', fix.dir, '--yes-updates');
  expect(stdout + stderr).toMatch(/is now rolled back[^]*changed after the last deploy.*\n.*TOOLS\.md/);
  expect(tree(fix.workspace)).toEqual({ ...before, 'TOOLS.md': 'A later edit\n' });
});
