// Each refusal is also checked to leave the workspaces, the record and config.yaml as they were.
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { tryLock } from '@claw/core/lib/system';
import { expect, test } from 'vitest';
import { deployed, saying, sourceFolder, tree } from '../../../../test/support/fleet.ts';
import { put } from '../../../../test/support/sandbox.ts';

const cron = (name, message, more = {}) => ({ name, cron: '0 9 * * *', message, ...more });

test('a dry run names the source, commit, host and target, and deploys nothing', async () => {
  const fix = sourceFolder();
  fix.commit();
  const printed = await fix.deploy('--dry-run');
  expect(printed).toMatch(/source +\S+src\/fix \(main at [\da-f]{7}\)/);
  for (const fact of [hostname(), fix.workspace, 'add     SOUL.md']) expect(printed).toContain(fact);
  expect([existsSync(fix.workspace), existsSync(fix.shelf)]).toEqual([false, false]);
});

test('an invalid manifest is refused with every cause, and without quoting a token', async () => {
  const fix = await deployed();
  const good = readFileSync(join(fix.dir, 'manifest.json'), 'utf8');
  fix.write('manifest.json', good.slice(0, -2));
  expect(await fix.refused()).toMatch(/manifest\.json is not valid: .*JSON/);
  fix.write('manifest.json', JSON.stringify({ agent_id: 'fix', smoketest: {}, time_zone: 'Mars' }));
  expect(await fix.refused()).toMatch(/display_name is missing[^]*smoketest is not known[^]*IANA/);

  fix.declare({
    agent_id: '../fix',
    telegram: { account: 'fix', bot_token_env: '123456:pasted-token' },
    config_files: [{ src: 'SOUL.md' }, { src: './soul.md' }, { src: 'USER.md', immutable: true }],
    smoke_test: { script: 'scripts/other.sh' },
    crons: [
      cron('a', 'Hello', { cron: '61 * * * *' }),
      cron('a', 'Hello', { announce: true, no_deliver: true }),
    ],
  });
  const said = await fix.refused();
  const causes = [
    'agent_id must',
    'name of a secret',
    'listed twice',
    'must list IDENTITY.md',
    'cannot be immutable',
  ];
  for (const cause of [...causes, 'smoke_test.script', 'not a cron pattern', 'same name', 'both announce'])
    expect(said).toContain(cause);
  expect(said).not.toContain('pasted-token');
});

test('no path in a manifest, and no link in the source, leads outside', async () => {
  const fix = sourceFolder();
  const secret = put(join(fix.home.userHome, 'secret'), 'private');
  symlinkSync(secret, join(fix.dir, 'scripts/helper.sh'));
  expect(await fix.refused()).toContain('a link that leads out of the source');

  const paths = ['../x', 'a/../../x', '/tmp/x', '~/x', '..\\x', '.', '.git/config', 'scripts/x.sh'];
  fix.declare({
    state_files: paths.map((path) => ({ path, seed_if_absent: 'x' })),
    scripts: ['scripts/../../x.sh'],
  });
  const said = await fix.refused();
  expect(said.match(/must be a file inside/g)).toHaveLength(7);
  expect(said.match(/cannot be in scripts/g)).toHaveLength(2);
});

test('a message that relies on a shell is refused, and prose is not', async () => {
  const run = 'run sh scripts/heartbeat.sh';
  const bad = [
    `${run}; printf "EXIT:%s" $?`,
    `${run} 2>&1`,
    `${run} > /tmp/out`,
    `${run}|cat`,
    `${run} --at=$(date)`,
  ];
  bad.push(`${run} && python3 x.py`, `run bash -lc "python3 x.py"`, 'Fetch the page with curl 2>/dev/null');
  const fix = sourceFolder({
    crons: [...bad, 'run python3 other.py'].map((text, index) => cron(`j${index}`, text)),
  });
  const said = await fix.refused();
  expect(said.match(/jobs run without a shell/g)).toHaveLength(bad.length);
  expect(said).toContain('"other.py", which is not listed in scripts');

  const prose = [
    "Run through today's mail; flag bills > $50 & the like.",
    'Run node diagnostics',
    `${run} and sum it up`,
  ];
  fix.declare({ crons: [...prose, `${run} --name 'a; b'`].map((text, index) => cron(`j${index}`, text)) });
  await fix.deploy();
  const [{ jobs }] = await fix.home.json('fleet', 'list');
  expect(jobs.map(({ message, script }) => message ?? script.argv.slice(2))).toEqual([
    ...prose,
    ['--name', 'a; b'],
  ]);
});

test("uncommitted changes to the agent or the library are refused, and another agent's are not", async () => {
  const fix = sourceFolder();
  put(join(fix.fleet, '.gitignore'), 'token.json\n');
  put(join(fix.fleet, 'shared/lib.sh'), 'true\n');
  put(join(fix.fleet, 'shared/token.json'), '{}');
  fix.commit();
  put(join(fix.fleet, 'fix-it/notes.md'), 'untracked');
  await fix.deploy();
  const release = Object.keys(tree(join(fix.shelf, 'releases')));
  expect(release.filter((path) => path.includes('shared/'))).toEqual([expect.stringMatching(/lib\.sh$/)]);

  fix.write('scripts/new file.sh', 'true\n');
  put(join(fix.fleet, 'shared/lib.sh'), 'false\n');
  expect(await fix.refused('--yes-updates')).toMatch(
    /shared\/lib\.sh\n +fix\/scripts\/new file\.sh\n.*--allow-dirty/,
  );
  await fix.deploy('--yes-updates', '--allow-dirty');
  expect(fix.live('scripts/../scripts/new file.sh')).toBe('true\n');
  expect((await fix.home.json('fleet', 'list'))[0].commit).toContain('with changes');
});

test('drift is judged by content, and accepting it keeps the edit in the backup and the log', async () => {
  const fix = await deployed();
  utimesSync(join(fix.workspace, 'TOOLS.md'), 0, 0);
  for (const dir of [fix.workspace, fix.dir]) put(join(dir, 'IDENTITY.md'), 'The same edit in both\n');
  await fix.deploy();

  appendFileSync(join(fix.workspace, 'TOOLS.md'), 'A live edit \x1B[2J\n');
  appendFileSync(join(fix.workspace, 'scripts/heartbeat.sh'), '# quick fix\n');
  put(join(fix.workspace, 'scripts/added.sh'), 'true\n');
  rmSync(join(fix.workspace, 'IDENTITY.md'));
  expect(await fix.refused('--yes-updates')).toMatch(
    /IDENTITY\.md \(deleted\)[^]*TOOLS\.md[^]*heartbeat\.sh[^]*added\.sh/,
  );

  const printed = await fix.deploy('--yes-updates', '--accept-drift');
  expect(printed).toContain('-A live edit \uFFFD[2J');
  expect(fix.live('TOOLS.md')).toBe('First TOOLS\n');
  expect(tree(`${fix.workspace}/scripts/`)).toEqual({ 'heartbeat.sh': saying({ status: 'ok' }) });
  expect(tree(/Backup: (.*)/.exec(printed)![1]!)['TOOLS.md']).toContain('A live edit');
  expect(fix.home.read('state/claw.log')).toMatch(/Accepted drift in .*TOOLS\.md/);
});

test('missing sources say whether they have an example, and a bootstrapped one is refused until it is edited', async () => {
  const fix = sourceFolder();
  for (const name of ['IDENTITY.md', 'TOOLS.md']) rmSync(join(fix.dir, name));
  fix.write('IDENTITY.md.example', 'Name: NAME\n');
  fix.write('SOUL.md.example', 'Not this\n');
  expect(await fix.refused()).toMatch(
    /IDENTITY\.md is missing.*--bootstrap-configs.\n.*TOOLS\.md is missing, and has no/,
  );

  fix.write('TOOLS.md', 'Tools\n');
  await fix.deploy('--bootstrap-configs');
  expect(existsSync(fix.workspace)).toBe(false);
  expect(tree(fix.dir)).toMatchObject({
    'SOUL.md': 'First SOUL\n',
    'IDENTITY.md': expect.stringMatching(/^<!-- CLAWFORD_BOOTSTRAP_UNEDITED.*\nName: NAME\n$/),
  });
  expect(await fix.refused('--yes', '--allow-dirty')).toMatch(
    /still copies of their examples:\n.*IDENTITY\.md/,
  );
  fix.write('IDENTITY.md', 'Name: Fix\n');
  await fix.deploy();
  expect(fix.live('IDENTITY.md')).toBe('Name: Fix\n');
});

test('an overwrite is shown as a diff, and with nobody to ask it is not made', async () => {
  const fix = await deployed();
  fix.home.write('secrets.env', 'KEY=hunter2-hunter2\n');
  fix.write('SOUL.md', 'Second SOUL hunter2-hunter2\n');
  expect(await fix.refused()).toContain('--yes-updates');
  const printed = await fix.deploy('--yes-updates');
  expect(printed).toMatch(/update +SOUL\.md\n.*\n +-First SOUL\n +\+Second SOUL/);
  expect(printed).not.toContain('hunter2');
  expect(fix.live('SOUL.md')).toContain('Second SOUL');
});

test('a smoke test that reports an error, prints no status or hangs has the backup restored', async () => {
  const fix = await deployed();
  fix.write('SOUL.md', 'Second SOUL\n');
  fix.declare({
    config_files: [{ src: 'SOUL.md', immutable: true }, { src: 'IDENTITY.md' }],
    state_files: [{ path: 'new/state.json', seed_if_absent: {} }],
    telegram: { account: 'fix', bot_token_env: 'FIX_TOKEN' },
    crons: [cron('later', 'Say hello')],
  });
  const failures = {
    'no login': saying({ status: 'error', error: 'no login' }),
    'JSON object': 'echo fine',
    'its limit': 'sleep 60',
  };
  for (const [cause, script] of Object.entries(failures)) {
    fix.write('scripts/heartbeat.sh', script);
    fix.declare({ smoke_test: { max_wait_s: cause === 'its limit' ? 1 : 60 } });
    expect(await fix.refused('--yes-updates')).toMatch(new RegExp(`${cause}[^]*rolled back`));
  }
  expect(await fix.home.json('job', 'list')).toEqual([]);
  expect(readdirSync(join(fix.shelf, 'releases'))).toHaveLength(1);

  fix.declare({ smoke_test: undefined });
  fix.write('scripts/heartbeat.sh', saying({ status: 'degraded', alert: 'Low on disk' }));
  expect(await fix.deploy('--yes-updates')).toContain('Smoke test: degraded. Low on disk');
  expect(existsSync(join(fix.workspace, 'TOOLS.md'))).toBe(false);
});

test('a failed first deploy leaves no agent, and a later one says where the state that it spoilt is kept', async () => {
  const fix = sourceFolder({ workspace: '~/new/place' });
  const spoil = 'echo spoilt > "$CLAW_WORKSPACE/data/list.json"';
  fix.write('scripts/heartbeat.sh', spoil);
  await fix.refused();
  expect(existsSync(join(fix.home.userHome, 'new'))).toBe(false);

  fix.write('scripts/heartbeat.sh', saying({ status: 'ok' }));
  await fix.deploy();
  fix.write('scripts/heartbeat.sh', spoil);
  const { stderr } = await fix.home.try('deploy', fix.dir, '--yes-updates');
  expect(tree(/earlier state is in (.*)\.\n/.exec(stderr)![1]!)['data/list.json']).toBe('[]\n');
});

test("a workspace cannot reach claw's files, another agent's, the source or what the owner runs", async () => {
  const fix = sourceFolder();
  const { home } = fix;
  await deployed({ workspace: '~/other' }, home, 'fix-it');
  mkdirSync(join(home.userHome, 'granted'));
  await home.run('grant', 'add', '--folder', '~/granted');
  symlinkSync(join(home.dir, 'state'), join(home.userHome, 'link'));
  const places = {
    '~/': "claw's own files",
    '~/link/new': "claw's own files",
    '~/.claw/agents/main': "claw's own files",
    '~/other/inside': "another agent's workspace",
    '~/src': 'its own source',
    '~/.ssh': 'your programs run from',
    '~/granted/fix': 'an agent can write in',
    'relative/path': 'must begin with',
  };
  for (const [workspace, cause] of Object.entries(places)) {
    fix.declare({ workspace });
    expect(await fix.refused('--yes'), workspace).toContain(cause);
  }

  put(join(home.userHome, 'Documents/will.txt'), 'Mine');
  fix.declare({ workspace: '~/Documents' });
  expect(await fix.refused()).toContain('--yes-updates');
  expect(await fix.deploy('--yes-updates')).toContain('will be able to read and change all');
  fix.declare({ workspace: '~/elsewhere' });
  expect(await fix.refused('--yes')).toContain('Move the folder there');
});

test('a source that an agent can write in, even in part, is refused whatever the flags', async () => {
  const fix = await deployed();
  put(join(fix.fleet, 'shared/lib.sh'), 'true\n');
  fix.commit();
  for (const folder of [
    fix.fleet,
    join(fix.dir, 'scripts'),
    join(fix.fleet, 'shared'),
    join(fix.fleet, '.git'),
  ]) {
    await fix.home.run('grant', 'add', '--folder', folder);
    expect(await fix.refused('--yes', '--allow-dirty')).toContain(`An agent can write in ${folder},`);
    await fix.home.run('grant', 'revoke', '--folder', folder);
  }
});

test('a link in the workspace is not followed, to read or to write', async () => {
  const fix = await deployed();
  const outside = join(fix.home.userHome, 'outside');
  put(join(outside, 'private'), 'Private words');
  rmSync(join(fix.workspace, 'data'), { recursive: true });
  symlinkSync(outside, join(fix.workspace, 'data'));
  expect(await fix.refused('--yes', '--accept-drift')).toContain('data is a link');

  rmSync(join(fix.workspace, 'TOOLS.md'));
  symlinkSync(join(outside, 'private'), join(fix.workspace, 'TOOLS.md'));
  expect(await fix.refused('--yes', '--accept-drift')).toContain('TOOLS.md is a link');
  expect(tree(outside)).toEqual({ private: 'Private words' });
});

test('a source past the size limit, and a deploy beside another, are refused', async () => {
  const fix = sourceFolder();
  truncateSync(fix.write('scripts/model.bin', ''), 65 * 1024 * 1024);
  expect(await fix.refused()).toContain('at most 5,000 files and 64 MiB');
  const unlock = tryLock(join(fix.shelf, '../../deploy.lock'))!;
  expect(await fix.refused().finally(unlock)).toContain('Another deploy is running');
});
