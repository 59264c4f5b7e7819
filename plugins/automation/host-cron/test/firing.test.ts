import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fakeCrontab, fire } from '../../../../test/fakes/crontab.ts';
import { fakeTelegram } from '../../../../test/fakes/telegram.ts';
import { exampleFleet, unlockAtEnd } from '../../../../test/support/fleet.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { put } from '../../../../test/support/sandbox.ts';
import { end } from '../../../../test/support/telegram.ts';

const noPython = !process.env.CI && spawnSync('python3', ['-V']).status !== 0;
const OK = `echo '{"status":"ok"}'`;
const QUIET = { code: 0, mail: '' };

/** Its path has characters that mean something to cron and to the shell. */
class AwkwardHome extends InProcessHome {
  override readonly dir = join(this.userHome, `Ann's "100%" $claw #1`);
}

async function start(config = {}, crontab = fakeCrontab()) {
  const telegram = await fakeTelegram();
  onTestFinished(() => telegram.close());
  const { home, model } = await homeWithModel({}, undefined, AwkwardHome);
  home.configure({ channels: { telegram: { apiRoot: telegram.url } }, ...config });
  Object.assign(home.env, { CLAW_HOME: home.dir, PATH: `${crontab.dir}:${home.env.PATH}` });
  home.write('secrets.env', `TELEGRAM_BOT_TOKEN=${telegram.token}\n`);
  const ann = telegram.user('Ann');
  await home.run('pair', 'add', 'telegram', String(ann.id), '--owner');
  unlockAtEnd(home.userHome);

  /** Deploys an agent with a shell script for each job. One named `slow` has a second to run. */
  async function deploy(id, jobs: Record<string, string>, each = {}) {
    const dir = join(home.userHome, 'fleet', id);
    const scripts = Object.entries({ heartbeat: OK, ...jobs }).map(
      ([name, code]) => (put(join(dir, `scripts/${name}.sh`), code), `scripts/${name}.sh`),
    );
    const files = ['SOUL.md', 'IDENTITY.md'].map((src) => (put(join(dir, src), id), { src }));
    const crons = Object.keys(jobs).map((name) => ({
      name,
      cron: '30 10 * * *',
      message: `run sh scripts/${name}.sh`,
      ...(name === 'slow' && { timeout_s: 1 }),
      ...each,
    }));
    const manifest = { agent_id: id, display_name: id, config_files: files, scripts, crons };
    put(join(dir, 'manifest.json'), JSON.stringify(manifest));
    await home.run('deploy', dir, '--allow-dirty', '--yes-updates');
  }
  const lineOf = (job) => crontab.lines().find((line) => line.includes(` ${job} #`))!;
  const cron = (job) => fire(lineOf(job).replace(' --if-due', ''), home.userHome);
  return { home, model, telegram, ann, crontab, deploy, lineOf, cron };
}

function setClock(time: string) {
  vi.useFakeTimers({ now: new Date(time), toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

test.skipIf(noPython)(
  'with no gateway, the lines make Python and TypeScript produce one brief a day, and a failed agent drops out',
  async () => {
    const { home, model, telegram, ann, crontab, cron } = await start({ morningBrief: { at: '0:00' } });
    await home.run('deploy', exampleFleet(home), '--all');
    await home.run('cron', 'sync');
    expect(crontab.lines()).toHaveLength(4);
    expect(crontab.bytes() + home.read('state/plugins/host-cron/fire.sh')).not.toContain(telegram.token);
    ann.say('Is anyone there?');

    model.script('{"headline":"Trams run late all week"}');
    expect(await Promise.all([cron('news digest'), cron('shopping digest')])).toEqual([QUIET, QUIET]);
    expect(ann.texts).toEqual([]);
    expect(await cron('main morning-brief')).toEqual(QUIET);
    expect(ann.texts).toEqual([
      expect.stringMatching(
        /Morning brief.*\n\nScout\n\nTop story: Trams.*\n\nPantry\n\nTo buy: oat milk, lemons.$/,
      ),
    ]);

    expect(await Promise.all([cron('news digest'), cron('main morning-brief')])).toEqual([QUIET, QUIET]);
    expect(await home.run('cron', 'run', 'main', 'morning-brief')).toBe('This day has had its brief.');
    expect([ann.texts.length, model.requests.length]).toEqual([1, 1]);
    expect(telegram.calls.map(({ method }) => method)).toEqual(['sendMessage']);
    expect(await home.json('usage')).toMatchObject([{ agent: 'news', origin: 'automatic' }]);

    const tomorrow = new Date(Date.now() + 25 * 3_600_000);
    setClock(tomorrow.toJSON());
    home.write('agents/shopping/grocery-list.json', '{');
    await home.run('cron', 'fire', 'shopping', 'digest');
    utimesSync(join(home.dir, 'agents/news/cache/morning-brief-ready.txt'), tomorrow, tomorrow);
    await home.run('cron', 'fire', 'main', 'morning-brief');
    expect(ann.texts.slice(1)).toEqual([
      expect.stringContaining('shopping digest failed: JSONDecodeError'),
      expect.stringMatching(/Left out: Pantry \(stale, 25 hours old\).\n\nScout\n\nTop story: Trams[^\n]*$/),
    ]);
  },
);

test("sync evicts only this home's stale lines, and `fix` and `fix-it` leave each other alone", async () => {
  const { home, crontab, deploy, lineOf } = await start();
  const theirs = Buffer.from('MAILTO=ann\n# caf\xe9  \n\n@reboot date +\\%F # claw:fix:tidy', 'latin1');
  crontab.set(theirs);
  const other = await start({ morningBrief: { at: '06:00' } }, crontab);
  await other.home.run('cron', 'sync');
  const before = crontab.bytes();
  expect(before.subarray(0, theirs.length)).toEqual(theirs);

  await deploy('fix', { tidy: OK, 'tidy-up': OK });
  await deploy('fix-it', { tidy: OK });
  expect(await home.run('cron', 'sync', '--dry-run')).toMatch(/^(\+ 30 10 .*\n){3}Your crontab would have 3/);
  expect(crontab.bytes()).toEqual(before);
  expect((await home.try('doctor')).stdout).toContain('Your crontab lacks 3 jobs');
  await home.run('cron', 'sync');
  await home.run('cron', 'sync');
  expect(crontab.writes()).toBe(2);
  expect((await home.try('doctor')).stdout).not.toContain('crontab');

  const kept = lineOf('fix-it tidy');
  await deploy('fix', { tidy: OK }, { cron: '0 9 * * *' });
  expect((await home.json('cron', 'list')).map(({ agent, installed }) => [agent, installed])).toEqual([
    ['fix', false],
    ['fix-it', true],
  ]);
  await home.run('cron', 'sync');
  expect(crontab.lines().slice(-2)).toEqual([kept, expect.stringMatching(/^0 9 \* \* \* .* fix tidy #/)]);
  expect(lineOf('fix tidy-up')).toBeUndefined();

  await home.run('cron', 'remove');
  expect(crontab.bytes()).toEqual(before);
});

test('a crontab that cannot be read is not written, and sync names a secret that cron would lack', async () => {
  const { home, telegram, crontab } = await start({ morningBrief: { at: '06:00' } });
  crontab.set('0 0 * * * backup\n');
  for (const message of ['crontabs/ann: fopen: Permission denied', '']) {
    crontab.spoil(message);
    expect(await home.try('cron', 'sync')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('left as it is'),
    });
  }
  expect(crontab.writes()).toBe(0);

  crontab.spoil();
  home.write('secrets.env', '');
  const planted = join(home.write('agents/main/bin/python3', ''), '..');
  Object.assign(home.env, { TELEGRAM_BOT_TOKEN: telegram.token, PATH: `${home.env.PATH}:${planted}:.` });
  expect((await home.try('cron', 'sync')).stderr).toContain('claw secret set TELEGRAM_BOT_TOKEN');
  expect(home.read('state/plugins/host-cron/fire.sh')).not.toMatch(/agents\/main\/bin|:\.\W|AAF/);
});

test('a job in another zone runs at its own hour, once, and every ending but ok is told and recorded', async () => {
  const { home, telegram, ann, deploy, lineOf } = await start();
  const jobs = {
    mute: 'echo \'{"status":"ok"}\' >&2',
    slow: 'sleep 60',
    warm: `echo '{"status":"degraded","alert":"Too warm."}'`,
  };
  await deploy('fix', jobs, { cron: '0 5 * * MON', time_zone: 'America/Los_Angeles' });
  await home.run('cron', 'sync');
  expect(lineOf('fix warm')).toContain(' --if-due fix warm # 0 5 * * MON America/Los_Angeles claw:');

  const tick = (job, time) => (setClock(time), home.run('cron', 'fire', '--if-due', 'fix', job));
  await tick('warm', '2030-03-04T12:00:01Z');
  expect(ann.texts).toEqual([]);
  telegram.failNext('sendMessage', {
    code: 429,
    description: 'Too Many Requests',
    parameters: { retry_after: 0.1 },
  });
  for (const time of ['04T13:00:01', '04T13:00:30', '04T14:00:01', '11T13:00:01'])
    await tick('warm', `2030-03-${time}Z`);
  expect(ann.texts).toEqual(['Too warm.']);

  for (const job of ['mute', 'slow']) await tick(job, '2030-03-18T12:00:01Z');
  expect(ann.texts.slice(1)).toEqual([
    expect.stringMatching(/fix mute failed: .*it printed nothing/),
    expect.stringMatching(/fix slow failed: it ran past its limit/),
  ]);
  expect(
    (await home.json('cron', 'runs', 'fix', 'slow')).concat(await home.json('cron', 'runs', 'fix', 'warm')),
  ).toMatchObject([
    { status: 'failed', delivery: 'delivered' },
    { status: 'answered', delivery: 'delivered', detail: 'Too warm.' },
  ]);
});

test('a run under a wrong clock does not stand in for the real one, and no due time runs twice in a row', async () => {
  const { home, ann, deploy } = await start();
  const jobs = { warm: `echo '{"status":"degraded","alert":"Too warm."}'` };
  await deploy('fix', jobs, { cron: '0 * * * *', time_zone: 'UTC' });
  const told = [];
  // Two hours ahead until it is corrected, and then a line fires twice.
  for (const time of ['12:00:01', '13:00:01', '12:00:02', '12:00:30', '13:00:02', '14:00:01']) {
    setClock(`2030-03-04T${time}Z`);
    await home.run('cron', 'fire', 'fix', 'warm');
    told.push(ann.texts.length);
  }
  expect(told).toEqual([1, 2, 3, 3, 4, 5]);
});

test('a job that keeps failing is told of once a day', async () => {
  const { home, ann, deploy } = await start();
  await deploy('fix', { mute: 'true' }, { cron: '0 * * * *', time_zone: 'UTC' });
  const told = [];
  for (const time of ['04T20', '04T21', '04T22', '04T23', '05T00', '05T01']) {
    setClock(`2030-03-${time}:00:01Z`);
    await home.run('cron', 'fire', 'fix', 'mute');
    told.push(ann.texts.length);
  }
  expect(told).toEqual([1, 1, 1, 1, 2, 2]);
});

test('a job never overlaps itself, and a run that a crash cut off is told and frees the lock', async () => {
  const { home, ann, deploy } = await start();
  const runs = join(home.userHome, 'runs');
  await deploy('fix', { long: `echo run >> ~/runs; until [ -e ~/go ]; do sleep 0.02; done; ${OK}` });
  const first = home.start(['cron', 'run', 'fix', 'long']);
  await expect.poll(() => existsSync(runs)).toBe(true);
  expect((await home.try('cron', 'run', 'fix', 'long')).stderr).toContain('running already');

  await end(first, 'SIGKILL');
  writeFileSync(join(home.userHome, 'go'), '');
  await home.run('cron', 'run', 'fix', 'long');
  expect(readFileSync(runs, 'utf8')).toBe('run\nrun\n');
  expect(ann.texts).toEqual([expect.stringMatching(/fix:long.*was cut off/)]);
});

test('a gateway that starts in the middle of a run takes over, and a later firing goes through it', async () => {
  const { home, ann, deploy, cron } = await start();
  await deploy('fix', {
    long: `echo run >> ~/runs; until [ -e ~/go ]; do sleep 0.02; done; claw send 'Long is done.'; ${OK}`,
    short: `claw send 'Short is done.'; ${OK}`,
  });
  await home.run('cron', 'sync');
  const long = cron('fix long');
  await expect.poll(() => readText(join(home.userHome, 'runs'))).toBe('run\n');
  const gateway = home.gateway();
  writeFileSync(join(home.userHome, 'go'), '');
  await gateway;
  expect([await long, await cron('fix short')]).toEqual([QUIET, QUIET]);
  expect([ann.texts, readText(join(home.userHome, 'runs'))]).toEqual([
    ['Long is done.', 'Short is done.'],
    'run\n',
  ]);
});

test('with no gateway, a firing stays until its message can go', async () => {
  const { home, telegram, ann } = await start({ morningBrief: { at: '06:00' } });
  home.write('secrets.env', '');
  const firing = home.start(['cron', 'fire', 'main', 'morning-brief']);
  await expect
    .poll(() => readText(join(home.dir, 'state/claw.log')))
    .toContain('TELEGRAM_BOT_TOKEN is not set');
  home.write('secrets.env', `TELEGRAM_BOT_TOKEN=${telegram.token}\n`);
  expect(await firing.done).toEqual({ code: 0, stdout: '', stderr: '' });
  expect(ann.texts).toEqual([expect.stringContaining('Left out: main (missing).')]);
});
