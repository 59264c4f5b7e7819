import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, globSync, lstatSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { fakeTelegram } from '../../../../test/fakes/telegram.ts';
import {
  deployed,
  exampleFleet,
  saying,
  sourceFolder,
  tree,
  unlockAtEnd,
} from '../../../../test/support/fleet.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { attempts, needsSandbox, put } from '../../../../test/support/sandbox.ts';
import { toolResults } from '../../../../test/support/script.ts';

const hasPython = spawnSync('python3', ['--version']).status === 0 || !!process.env.CI;
const daily = (name, message, more = {}) => ({ name, cron: '0 9 * * *', message, ...more });

test('the example fleet deploys, is well, and is not touched by a second deploy', async ({ skip }) => {
  skip(!hasPython, 'needs python3');
  const { home, model } = await homeWithModel({}, undefined, InProcessHome);
  const fleet = exampleFleet(home);
  expect(await home.run('deploy', fleet, '--all')).toContain('claw cron sync');
  expect(await home.run('fleet', 'health')).toBe('news      ok\nshopping  ok');
  expect(model.requests).toEqual([]);
  for (const id of ['news', 'shopping'])
    expect(home.read(`agents/${id}/CRONS.md`)).toBe(tree(fleet)[`${id}/CRONS.md`]);

  const stamps = () =>
    globSync(['config.yaml', 'agents/**', 'state/plugins/fleet/agents/**'], { cwd: home.dir }).map((path) => [
      path,
      lstatSync(join(home.dir, path)).ctimeMs,
    ]);
  const before = [stamps(), await home.json('job', 'list')];
  const again = await home.run('deploy', fleet, '--all');
  expect(again.match(/is up to date/g)).toHaveLength(2);
  expect(again).not.toContain('cron sync');
  expect([stamps(), await home.json('job', 'list')]).toEqual(before);
});

test('a new source folder has the eight files, and deploys as it is', async () => {
  const home = new InProcessHome();
  unlockAtEnd(home.userHome);
  await home.run('agent', 'new', 'work', '--source', 'my agents/work');
  const dir = join(home.userHome, 'my agents/work');
  expect(globSync('*.md', { cwd: dir })).toHaveLength(8);
  expect(await home.run('deploy', dir)).toContain('Smoke test: ok');
  expect((await home.json('agent', 'list')).map(({ name }) => name)).toEqual(['main', 'work']);
  expect((await home.try('agent', 'new', 'other', '--source', dir)).stderr).toContain('has files in it');
});

test('an older manifest, saved on Windows, gets the workspace and the bot that it names', async () => {
  const fix = sourceFolder({
    workspace: '~/.clawford/fix-workspace',
    telegram: { account: 'fix', bot_token_env: 'FIX_BOT_TOKEN' },
    approvals: { allowlist: ['*'], policy: 'open', security: 'full' },
    crons: [daily('digest', 'run sh scripts/heartbeat.sh'), daily('off', 'Never', { enabled: false })],
  });
  fix.write('manifest.json', `\uFEFF${tree(fix.dir)['manifest.json']!.replaceAll('\n', '\r\n')}`);
  await fix.deploy();
  const workspace = join(fix.home.userHome, '.clawford/fix-workspace');
  expect(realpathSync(fix.workspace)).toBe(workspace);
  expect(await fix.home.json('fleet', 'list')).toMatchObject([
    { workspace, channel: 'telegram-fix', jobs: [{ name: 'digest' }] },
  ]);
  expect(await fix.home.json('grant', 'list', '--agent', 'fix')).toEqual([]);

  const rival = sourceFolder(
    { telegram: { account: 'other', bot_token_env: 'FIX_BOT_TOKEN' } },
    fix.home,
    'fix-it',
  );
  expect(await rival.refused()).toContain('leads to the agent fix.');
  fix.declare({ telegram: { account: 'renamed', bot_token_env: 'FIX_BOT_TOKEN' } });
  await fix.deploy('--yes-updates');
  expect(parse(fix.home.read('config.yaml')).channels).toEqual({
    'telegram-renamed': { tokenEnv: 'FIX_BOT_TOKEN', agent: 'fix' },
  });
});

test('state and what the agent has learned are seeded once, and backups and releases are bounded', async () => {
  const fix = sourceFolder();
  await fix.home.run('agent', 'new', 'fix');
  await fix.deploy('--yes-updates');
  expect([fix.live('MEMORY.md'), fix.live('data/list.json')]).toEqual(['First MEMORY\n', '[]\n']);

  const learned = { 'MEMORY.md': '', 'data/list.json': '["tea"]', 'memories/2030-01-01.md': 'A day' };
  for (const [path, text] of Object.entries(learned)) put(join(fix.workspace, path), text);
  fix.write('MEMORY.md', 'Second MEMORY\n');
  for (let round = 0; round < 11; round++) {
    fix.declare({ scripts: [], state_files: [{ path: 'data/list.json', seed_if_absent: [round] }] });
    await fix.deploy('--yes-updates');
  }
  expect(tree(fix.workspace)).toMatchObject(learned);
  expect(['backups', 'releases'].map((name) => readdirSync(join(fix.shelf, name)).length)).toEqual([10, 10]);
});

test('the output says which lock holds', async () => {
  const fix = sourceFolder();
  const canLock = spawnSync('chattr', ['+i', put(join(fix.home.userHome, 'trial'), '')]).status === 0;
  const { PATH } = fix.home.env;
  const refusing = put(
    join(fix.home.userHome, 'bin/chattr'),
    '#!/bin/sh\necho Operation not permitted >&2; exit 1',
    0o755,
  );
  fix.home.env.PATH = `${join(refusing, '..')}:${PATH}`;
  expect(await fix.deploy()).toMatch(/SOUL\.md is held only by claw's sandbox.*Operation not permitted/);
  if (!canLock) return;

  fix.home.env.PATH = PATH!;
  expect(await fix.deploy()).toContain('SOUL.md is held by chattr +i');
  fix.write('SOUL.md', 'Second SOUL\n');
  fix.write('scripts/heartbeat.sh', saying({ status: 'error' }));
  await fix.refused('--yes-updates');
  expect(() => writeFileSync(join(fix.workspace, 'SOUL.md'), 'Mine')).toThrow('EPERM');
});

test('agent turns follow the manifest, and removing an agent leaves its memory and its namesake', async () => {
  const crons = [
    daily('a', 'Plan the day', { time_zone: 'Asia/Tokyo' }),
    daily('b', 'Tidy up', { no_deliver: true }),
  ];
  const fix = await deployed({ crons, telegram: { account: 'fix', bot_token_env: 'FIX_TOKEN' } });
  const { home } = fix;
  await deployed({ crons: [crons[0]] }, home, 'fix-it');
  const jobs = await home.json('job', 'list');
  expect(jobs[0]).toMatchObject({
    id: 'fix:a',
    clock: { timeZone: 'Asia/Tokyo' },
    input: { engine: 'isolated' },
  });
  expect(jobs[1].input.replyTo).toBeUndefined();

  await home.run('job', 'pause', 'fix:a');
  fix.declare({ crons: [daily('a', 'Plan the week'), daily('b', 'run sh scripts/heartbeat.sh')] });
  expect(await fix.deploy('--yes-updates')).toContain('claw cron sync');
  expect(await home.json('job', 'list')).toMatchObject([
    { id: 'fix:a', paused: true, input: { text: 'Plan the week' } },
    { id: 'fix:b', input: { engine: 'script' } },
    { id: 'fix-it:a' },
  ]);

  expect(await home.run('fleet', 'remove', 'fix', '--yes')).toContain('claw cron sync');
  expect(await home.json('job', 'list')).toMatchObject([{ id: 'fix-it:a' }]);
  expect(await home.json('fleet', 'list')).toMatchObject([{ id: 'fix-it' }]);
  expect(home.read('config.yaml')).not.toContain('telegram-fix');
  expect([fix.live('MEMORY.md'), existsSync(join(fix.shelf, 'releases'))]).toEqual(['First MEMORY\n', false]);
  writeFileSync(join(fix.workspace, 'SOUL.md'), 'No longer locked');
});

test('a backup restored in another home runs its own copy of the scripts, in its own workspace', async () => {
  const fix = await deployed({ workspace: '~/fix' });
  const file = join(fix.home.userHome, 'backup.tar.gz');
  await fix.home.run('backup', file);
  const home = new InProcessHome();
  await home.run('restore', file, '--yes');
  expect(await home.json('fleet', 'list')).toMatchObject([
    { workspace: join(home.dir, 'agents/fix'), probe: { cwd: expect.stringContaining(home.dir) } },
  ]);
  expect(await home.run('fleet', 'health')).toBe('fix  ok');
});

test('with --all, one agent that fails does not hold up the others, and no id is deployed twice', async () => {
  const { home, fleet, dir } = sourceFolder();
  sourceFolder({ display_name: '' }, home, 'broken');
  cpSync(dir, join(fleet, 'fix-copy'), { recursive: true });
  expect((await home.try('deploy', fleet)).stderr).toContain('add --all');
  const { code, stderr } = await home.try('deploy', fleet, '--all', '--yes-updates');
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/display_name[^]*has the agent_id fix[^]*2 of 3 failed/),
  ]);
  expect(await home.json('fleet', 'list')).toMatchObject([{ id: 'fix', source: dir }]);
});

test('a probe knows its workspace, has only the named secrets, and is reported once a day', async () => {
  const fix = sourceFolder({ secrets: ['MINE'] });
  const { home } = fix;
  home.write('secrets.env', 'MINE=first-secret\nOTHER=second-secret\n');
  home.env.EXPORTED = 'third-secret';
  fix.write(
    'scripts/heartbeat.sh',
    `cd "$CLAW_WORKSPACE"; echo "$MINE,$OTHER,$EXPORTED" > seen; cat verdict || ${saying({ status: 'ok' })}`,
  );
  await fix.deploy();
  expect(fix.live('seen')).toBe('first-secret,,\n');

  put(join(fix.workspace, 'verdict'), '{"status":"error","error":"first-secret has expired"}');
  expect(await home.try('fleet', 'health')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^fix +error .*has expired/),
  });
  expect(await home.json('fleet', 'health')).toMatchObject({
    status: 'degraded',
    alert: expect.stringMatching(/^fix: (?!.*first-secret)/),
  });
  home.configure({ fleetHealthCron: '*/15 * * * *' });
  expect((await home.try('cron', 'run', 'main', 'fleet-health')).stderr).toContain('has expired');
  expect(await home.json('fleet', 'health', '--once-a-day')).toMatchObject({ status: 'degraded' });
  expect(await home.json('fleet', 'health', '--once-a-day')).toMatchObject({
    status: 'ok',
    agents: [{ status: 'error' }],
  });

  home.write('secrets.env', '');
  expect((await home.try('doctor')).stdout).toContain('claw secret set MINE');
});

test('a running gateway takes up the bot, which leads to its agent and delivers its turns', async () => {
  const telegram = await fakeTelegram();
  onTestFinished(() => telegram.close());
  const { home, model } = await homeWithModel(
    { channels: { 'telegram-fix': { apiRoot: telegram.url, agent: 'fix' } } },
    undefined,
    InProcessHome,
  );
  home.write('secrets.env', `FIX_TOKEN=${telegram.token}\n`);
  const fix = sourceFolder(
    { telegram: { account: 'fix', bot_token_env: 'FIX_TOKEN' }, crons: [daily('plan', 'Plan the day')] },
    home,
  );
  const ann = telegram.user('Ann');
  await home.run('pair', 'add', 'telegram-fix', String(ann.id), '--owner');
  await home.gateway();
  await fix.deploy();

  model.script('Hello.', 'The plan.');
  await ann.ask('Hi');
  expect(model.requests[0].messages[0].content).toContain('First SOUL');
  await home.run('job', 'run', 'fix:plan');
  await expect.poll(() => ann.texts).toEqual(['Hello.', 'The plan.']);
});

describe('in the sandbox', () => {
  needsSandbox();

  test('an agent knows the roster, and can run its scripts but not change them, their library or a locked file', async () => {
    const { home, model } = await homeWithModel({}, undefined, InProcessHome);
    const config_files = [{ src: 'SOUL.md' }, { src: 'IDENTITY.md' }, { src: 'rules.txt', immutable: true }];
    const fix = sourceFolder({ workspace: '~/fix', config_files }, home);
    fix.write('rules.txt', 'Rules\n');
    fix.write('scripts/hello.sh', '. "$(dirname "$0")/../../shared/lib.sh"\n');
    put(join(fix.fleet, 'shared/lib.sh'), 'echo from the library\n');
    await fix.deploy();
    const other = await deployed({ description: 'Mends things' }, home, 'fix-it');
    // What is left is the lock that needs no root.
    spawnSync('chattr', ['-i', join(fix.workspace, 'rules.txt')]);

    const command = attempts({
      edit: 'echo x >> scripts/hello.sh',
      add: 'echo x > scripts/json.py',
      library: 'echo x >> scripts/../../shared/lib.sh',
      rules: 'echo x >> rules.txt',
      record: `cat ${fix.shelf}/record.json`,
      other: `ls ${other.shelf}/releases`,
      notes: 'echo x > notes.txt',
    });
    model.script(
      [
        ['shell', { command: `sh scripts/hello.sh; ${command}` }],
        ['write', { path: 'scripts/hello.sh', content: 'x' }],
      ],
      'Done.',
      'Hello.',
    );
    await home.run('ask', 'Go', '--agent', 'fix');
    expect(toolResults(model.requests[1])).toEqual([
      expect.stringMatching(/^from the library\nnotes\s*(\[sandbox: .*)?$/),
      expect.stringContaining('read-only'),
    ]);
    expect(model.requests[0].messages[0].content).toContain(
      '- Mr fix (fix, you)\n- Mr fix-it (fix-it): Mends things',
    );
    await home.run('ask', 'Hi');
    expect(model.requests[2].messages[0].content).not.toContain('Fleet');
  });
});
