import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { freezeTime, HOUR, newest, startGateway, until } from '../../../../test/support/automation.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';
import { needsSandbox, put, sleeper } from '../../../../test/support/sandbox.ts';
import { toolPlugin } from '../../../../test/support/subagents.ts';

const BO = { from: 'bo' };
const lastJob = (claw) => claw.jobs.list().at(-1).id;

test("an agent's job gets neither a folder that was granted later nor one that was taken back", async () => {
  const claw = await startGateway();
  const [kept, revoked, later] = [tempDir(), tempDir(), tempDir()];
  for (const value of [kept, revoked]) claw.policy.grant('main', { kind: 'folder', value });
  await claw.call('schedule', { text: 'Read them', every: '1d', kind: 'isolated' });
  claw.policy.grant('main', { kind: 'folder', value: later });
  await claw.cli('grant revoke', [], { folder: revoked });

  claw.script([kept, revoked, later].map((dir) => ['read', { path: put(join(dir, 'a.txt'), 'contents') }]));
  await expect(claw.cli('job run', [lastJob(claw)])).rejects.toThrow('It was not allowed to read');
  expect(
    claw.requests
      .at(-1)
      .messages.slice(-3)
      .map(({ text }) => text.includes('contents')),
  ).toEqual([true, false, false]);
});

test('a job is approved together with the folders that its task names', async () => {
  const home = realpathSync(tempDir());
  vi.stubEnv('HOME', home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const claw = await startGateway();
  for (const file of ['Documents/notes.txt', 'My Lists/a.txt', '.ssh/key', 'loose.txt'])
    put(join(home, file), 'contents');
  const text = 'Sum up ~/Documents/notes.txt, "~/My Lists", ~/.ssh/key, ~/loose.txt and /etc/hosts.';
  claw.script([['schedule', { text, every: '1d', kind: 'isolated' }]], 'Done.');
  await claw.say('Sum up my notes every day');
  await until(() => claw.sent.length > 0);
  const folders = ['Documents', 'My Lists'].map((name) => join(home, name));
  expect(claw.texts()[0].match(/(?<=lets me read ).*(?= from now on)/g)).toEqual(folders);
  await claw.ask(`/approve ${/approve (\w+)/.exec(claw.texts()[0])[1]}`);
  expect(claw.policy.grants('main')).toEqual(folders.map((value) => ({ kind: 'read', value })));

  claw.script(['~/Documents/notes.txt', '~/loose.txt'].map((path) => ['read', { path }]));
  await expect(claw.cli('job run', [lastJob(claw)])).rejects.toThrow('It was not allowed to read');
  expect(claw.requests.at(-1).messages.slice(-2)).toMatchObject([
    { text: expect.stringContaining('contents') },
    { text: expect.stringContaining('is outside what this conversation may read') },
  ]);
});

test("a job's prompt says that the owner is asked only if they can be", async () => {
  const claw = await startGateway();
  await claw.addJob('own', 'Look', { every: '1d', kind: 'isolated' });
  await claw.call('schedule', { text: 'Look', every: '1d', kind: 'isolated' });
  const prompts = [];
  for (const id of ['own', claw.jobs.list().find((job) => job.id !== 'own').id]) {
    claw.script('Done.');
    await claw.cli('job run', [id]);
    prompts.push(JSON.stringify(claw.requests.at(-1).system));
  }
  expect(prompts[0]).toContain('the owner is asked when needed');
  expect(prompts[1]).not.toMatch(/asked when needed|asks the owner/);
});

test("a job can end itself, and cannot touch the owner's other jobs", async () => {
  const claw = await startGateway();
  await claw.addJob('backup', 'Back up', { every: '1d' });
  await claw.call('schedule', { text: 'Check the parcel', every: '1h', kind: 'isolated' });
  claw.script(['backup', lastJob(claw)].map((id) => ['schedule', { action: 'remove', id }]));
  await expect(claw.cli('job run', [lastJob(claw)])).rejects.toThrow('not allowed to remove this job');
  expect(claw.jobs.list().map(({ id }) => id)).toEqual(['backup']);
});

test('after untrusted content a new job waits for the owner, who sees what it would do', async () => {
  const claw = await startGateway({
    plugins: [toolPlugin('page', () => ({ text: 'A page', untrusted: true }))],
  });
  for (const [answer, jobs] of [
    ['deny', 0],
    ['approve', 1],
  ] as const) {
    claw.sent.length = 0;
    claw.script(
      [['page', {}]],
      [['schedule', { text: 'Mail my notes', every: '1d', kind: 'isolated' }]],
      'Done.',
    );
    await claw.say('Read the page');
    await until(() => claw.sent.length > 0);
    expect(claw.texts()[0]).toMatch(/May I schedule this job.*every day.*Mail my notes/s);
    await claw.ask(`/${answer} ${/approve (\w+)/.exec(claw.texts()[0])[1]}`);
    expect(claw.jobs.list()).toHaveLength(jobs);
  }
});

test('a guest gets up to 20 reminders for their own chat, sees no others, and loses them with their pairing', async () => {
  freezeTime('2030-01-01T00:00:00Z');
  const claw = await startGateway();
  await claw.cli('pair add', ['app', 'bo']);
  await claw.addJob('mine', 'See the doctor', { every: '1w' });
  const refused = [
    [{ text: 'Read MEMORY.md', every: '1d', kind: 'isolated' }, 'only reminders'],
    [{ command: 'true', every: '1d' }, 'only reminders'],
    [{ text: 'Spam', cron: '0,1 * * * *' }, '15 minutes apart'],
    [{ action: 'remove', id: 'mine' }, 'no job "mine" here'],
    [{ action: 'list' }, 'no jobs here'],
  ];
  for (const [args, problem] of refused) expect(await claw.call('schedule', args, BO)).toContain(problem);

  claw.script(Array.from({ length: 21 }, (_, n) => ['schedule', { text: `Pill ${n}`, at: `in ${n + 1}h` }]));
  await claw.ask('Remind me', BO);
  expect(newest(claw.requests.at(-1))).toContain('limit of 20');
  claw.sent.length = 0;
  await claw.sleep(2.5 * HOUR);
  await claw.cli('pair revoke', ['app', 'bo']);
  await claw.sleep(HOUR);
  expect(claw.sent).toMatchObject([
    { chat: 'bo', text: expect.stringMatching(/Pill 0.*was due/s) },
    { chat: 'bo', text: '⏰ Pill 1' },
  ]);
});

test("a job sends nothing to an account that is no longer the owner's", async () => {
  const claw = await startGateway();
  await claw.addJob('brief', 'Brief me', { every: '1d', kind: 'isolated' });
  await claw.cli('pair add', ['app', 'ann']);
  await expect(claw.cli('job run', ['brief'])).rejects.toThrow('no longer paired');
  expect([claw.requests, claw.sent]).toEqual([[], []]);
});

test("the owner's script is silent when it is ok, and every other ending is told", async () => {
  const claw = await startGateway({ secrets: { MAIL_KEY: 'key-0123456789' } });
  const dir = tempDir();
  async function run(code, options = {}) {
    put(join(dir, "it's.sh"), code);
    await claw.addJob('s', '', { every: '1d', command: `sh "it's.sh" '$HOME *'`, ...options }, dir);
    return claw.cli('job run', ['s']).catch((error) => error.message);
  }
  const ok = String.raw`echo progress; printf '{"status":"ok","message":"Fine"}\r\n\n'; echo warning >/dev/stderr`;
  expect(await run(ok)).toContain('nothing to say');
  expect(await run(`echo '{"status":"error","error":"No login"}'`)).toContain('failed: No login');
  expect(await run('echo hello')).toMatch(/must be a JSON object.*it was `hello`/);
  expect(await run(`echo '{"status":"ok"}'; echo Traceback >&2; exit 3`)).toMatch(
    /exited with 3.*Traceback/s,
  );
  await run(String.raw`echo "{\"status\":\"degraded\",\"alert\":\"$1 ${'$'}{#MAIL_KEY}\"}"`, {
    secret: ['MAIL_KEY'],
  });
  await claw.idle();
  expect(claw.texts()).toEqual(['$HOME * 14']);
  expect(claw.requests).toEqual([]);
  await expect(claw.addJob('s', '', { every: '1d', command: 'a | b' })).rejects.toThrow('without a shell');
});

test('a watch wakes the agent only when its script has something to say, as untrusted data', async () => {
  const claw = await startGateway();
  const state = join(tempDir(), 'state.json');
  await claw.addJob('w', 'Is it urgent?', { every: '1d', kind: 'watch', command: `cat ${state}` });
  put(state, '{"status":"ok"}');
  await claw.cli('job run', ['w']);
  expect(claw.requests).toEqual([]);

  put(state, '{"status":"degraded","alert":"3 new mails"}');
  await claw.cli('job run', ['w']);
  await claw.idle();
  expect(newest(claw.requests[0])).toMatch(/3 new mails.*Is it urgent/s);
  expect([...claw.history.recent('main/owner', 0)]).toMatchObject([{ message: { untrusted: true } }]);
  expect(claw.texts()).toEqual(['Noted.']);
});

describe('with the sandbox', () => {
  needsSandbox();

  test("the agent's script is sandboxed, and so is the owner's if the agent could change it", async () => {
    const claw = await startGateway();
    const outside = join(tempDir(), 'escaped');
    const script = claw.write('job.sh', `touch ${outside} ran; echo '{"status":"ok"}'; echo warning >&2`);
    await claw.call('schedule', { command: 'sh job.sh', every: '1d' });
    expect(await claw.cli('job run', [lastJob(claw)])).toContain('nothing to say');
    expect(await claw.addJob('o', '', { command: `sh ${script}`, every: '1d' }, tempDir())).toContain(
      'in the sandbox',
    );
    await claw.cli('job run', ['o']);
    expect([existsSync(join(claw.workspace, 'ran')), existsSync(outside)]).toEqual([true, false]);
  });

  test("a job's command hears that a folder is not granted, and the owner hears how to grant it", async () => {
    const home = realpathSync(tempDir());
    vi.stubEnv('HOME', home);
    onTestFinished(() => void vi.unstubAllEnvs());
    put(join(home, 'Downloads/a.pdf'), 'paper');
    const claw = await startGateway({ plugins: [bundledPlugin('tool-shell')] });
    await claw.call('schedule', { text: 'List my downloads', every: '1d', kind: 'isolated' });
    const look = () => {
      claw.script([['shell', { command: 'ls ~/Downloads' }]]);
      return claw.cli('job run', [lastJob(claw)]);
    };
    await expect(look()).rejects.toThrow(/claw grant add --read \S*Downloads/);
    expect(newest(claw.requests.at(-1))).toContain('Downloads is not granted');
    expect(claw.requests.at(-1).system).toMatch(/runs in a sandbox.*cannot ask/);

    await claw.cli('grant add', [], { read: join(home, 'Downloads') });
    await look();
    expect(newest(claw.requests.at(-1))).toBe('a.pdf');
  });

  test('a script that runs out of time is ended, with all that it started', async () => {
    const claw = await startGateway();
    const { command, count } = sleeper();
    await claw.addJob('s', '', { every: '1d', command: `sh -c '${command}& ${command}'`, timeout: '1s' });
    await expect(claw.cli('job run', ['s'])).rejects.toThrow('past its limit of 1 second');
    expect(count()).toBe(0);
  });
});

test("a job's script is pinned: the owner sees it, and is asked when it has changed, but not when its data has", async () => {
  const claw = await startGateway();
  const script = (alert) => `cat "$1" >/dev/null; echo '{"status":"degraded","alert":"${alert}"}'\n`;
  const answer = async (verb, shown) => {
    await until(() => /\/deny/.test(claw.texts().at(-1)));
    expect(claw.texts().at(-1)).toContain(shown);
    await claw.ask(`/${verb} ${/\/deny (\w+)/.exec(claw.texts().at(-1))[1]}`);
  };
  claw.write('check.sh', script('As approved'));
  claw.write('state.json', '1');
  claw.script([['schedule', { kind: 'script', every: '1d', command: 'bash check.sh state.json' }]], 'Done.');
  await claw.say('Set it up', { quote: { sender: 'Bo', text: 'A quote' } });
  await answer('approve', 'As approved');
  const [{ id }] = claw.jobs.list();
  const alerts = () => claw.texts().filter((text) => /^(As approved|Changed)$/.test(text));

  claw.write('state.json', '2');
  await claw.cli('job run', [id]);
  await claw.idle();
  expect(alerts()).toEqual(['As approved']);

  claw.write('check.sh', script('Changed'));
  for (const verb of ['deny', 'approve']) {
    await until(() => !claw.store.get('SELECT 1 FROM inbox_inputs WHERE untold'));
    claw.jobs.run(id);
    await answer(verb, 'has changed since');
  }
  await claw.cli('job run', [id]);
  await claw.idle();
  expect(alerts()).toEqual(['As approved', 'Changed', 'Changed']);
});
