import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { localTime, modelError, notSent } from '@claw/core/lib';
import { inlinePlugin } from '@claw/core/testing';
import { describe, expect, test, vi } from 'vitest';
import {
  allText,
  DAY,
  freezeTime,
  HOUR,
  MINUTE,
  newest,
  startGateway,
  until,
} from '../../../../test/support/automation.ts';

const START = '2030-01-01T00:00:00Z';
const broken = modelError('refused', 'The key is wrong.');
const statuses = async (claw, id) => (await claw.runs(id)).map(({ status }) => status);

describe('the clock', () => {
  test('a year of daily jobs in New York, Lord Howe and Kolkata fires exactly once a day, by the wall clock', async () => {
    freezeTime(START);
    const claw = await startGateway({ config: { heartbeatMinutes: 0 } });
    claw.store.get('PRAGMA synchronous = OFF');
    // The first two times are skipped in spring, and the next two come twice in autumn.
    const jobs = [
      ['America/New_York', '02:30'],
      ['Australia/Lord_Howe', '02:15'],
      ['America/New_York', '01:30'],
      ['Australia/Lord_Howe', '01:45'],
      ['Asia/Kolkata', '08:30'],
    ];
    for (const [index, [timeZone, time]] of jobs.entries()) {
      const cron = `${time.split(':').toReversed().join(' ')} * * *`;
      await claw.addJob(`j${index}`, `${index}`, { cron, timeZone });
    }
    while (Date.now() < Date.parse(START) + 365 * DAY) {
      await claw.sleep(Math.min(...claw.jobs.list().map(({ nextAt }) => nextAt)) - Date.now());
    }

    for (const [index, [timeZone, time]] of jobs.entries()) {
      const sent = claw.sent.filter(
        ({ text, at }) => text === `⏰ ${index}` && at < Date.parse(START) + 365 * DAY,
      );
      const times = sent.map(({ at }) => localTime(timeZone, at));
      expect([times.length, new Set(times.map(({ day }) => day)).size], time).toEqual([365, 365]);
      expect(times.filter((each) => each.time !== time)).toHaveLength(index < 2 ? 1 : 0);
    }
    expect(claw.requests).toEqual([]);
  });

  test('a job keeps the zone and the chat that it was made with, whatever changes later', async () => {
    freezeTime(START);
    const first = await startGateway({ config: { timeZone: 'Asia/Shanghai' } });
    await first.cli('pair add', ['app-work', 'ann'], { owner: true });
    const args = { text: 'Stretch', cron: '30 8 * * *' };
    expect(await first.call('schedule', args, { on: 'app-work', thread: '7' })).toContain(
      '08:30 Asia/Shanghai',
    );
    await first.ask('Hello from elsewhere');
    await first.kernel.stop();

    const claw = await startGateway({ home: first.home, config: { timeZone: 'America/Lima' } });
    await claw.pass(HOUR);
    const at = Date.parse('2030-01-01T08:30+08:00');
    expect(claw.sent).toEqual([{ channel: 'app-work', chat: 'ann', thread: '7', text: '⏰ Stretch', at }]);
  });

  test('what came due before a backup was restored is not caught up, since it may have run', async () => {
    freezeTime(START);
    const first = await startGateway();
    await first.addJob('once', 'Pay the rent', { at: 'in 10m' });
    await first.addJob('hourly', 'Stretch', { every: '1h' });
    await first.kernel.stop();
    vi.setSystemTime(Date.now() + 65 * MINUTE);
    writeFileSync(join(first.home, 'state/restored'), new Date().toJSON());

    const claw = await startGateway({ home: first.home });
    await claw.pass(HOUR, 5 * MINUTE);
    expect(claw.texts()).toEqual([expect.stringMatching(/Pay the rent.*may have run/), '⏰ Stretch']);
    expect(await statuses(claw, 'hourly')).toEqual(['answered', 'missed']);
  });

  test('after a sleep one run catches up within the grace time, and the rest are recorded as missed', async () => {
    freezeTime(START);
    const claw = await startGateway();
    await claw.addJob('often', 'Often', { every: '10m' });
    await claw.addJob('daily', 'Daily', { cron: '0 11 * * *' });
    await claw.addJob('patient', 'Patient', { cron: '0 11 * * *', grace: '12h' });
    await claw.addJob('once', 'Call Bo', { at: '11:00' });
    await claw.addJob('task', 'Book it', { at: '11:00', kind: 'isolated' });
    await claw.sleep(22 * HOUR + 5 * MINUTE);
    await claw.pass(2 * MINUTE);

    expect(claw.texts().toSorted()).toEqual([
      expect.stringMatching(/^⏰ Call Bo.*was due on Tuesday 2030-01-01 11:00 UTC/s),
      '⏰ Often',
      '⏰ Patient',
      expect.stringMatching(/Book it.*was due on Tuesday 2030-01-01 11:00 UTC.*has not run/),
    ]);
    expect(await statuses(claw, 'often')).toEqual(['answered', 'missed']);
    expect(await statuses(claw, 'daily')).toEqual(['missed']);
    expect(await statuses(claw, 'once')).toEqual(['missed']);
  });

  test('10,000 jobs share one timer that wakes once a minute, and no job has none', async () => {
    freezeTime(START);
    const claw = await startGateway({ config: { heartbeatMinutes: 0 } });
    expect(vi.getTimerCount()).toBe(0);
    await claw.addJob('first', 'Hello', { every: '1d' });
    const [job] = claw.jobs.list();
    claw.store.transaction(() => {
      for (let index = 0; index < 10_000; index++) claw.jobs.save({ ...job, id: `j${index}` });
    });
    expect(vi.getTimerCount()).toBe(1);
    vi.advanceTimersToNextTimer();
    expect([Date.now() - Date.parse(START), vi.getTimerCount()]).toEqual([MINUTE, 1]);
  });

  test('a paused job does not run, and makes up for nothing when it is resumed', async () => {
    freezeTime(START);
    const claw = await startGateway();
    await claw.addJob('tea', 'Tea', { every: '10m' });
    await claw.cli('job pause', ['tea']);
    await claw.pass(25 * MINUTE);
    await claw.cli('job resume', ['tea']);
    await claw.pass(15 * MINUTE);
    await claw.cli('job remove', ['tea']);
    await claw.pass(HOUR);
    expect(claw.sent.map(({ at }) => at - Date.parse(START))).toEqual([35 * MINUTE]);
  });
});

describe('runs', () => {
  test('a run that worked is not called delivered until the platform has taken it', async () => {
    const claw = await startGateway();
    await claw.addJob('tea', 'Tea', { every: '1d' });
    claw.refusal = notSent('never', 'the bot was blocked');
    await claw.cli('job run', ['tea']);
    await claw.idle();
    claw.refusal = undefined;
    await claw.cli('job run', ['tea']);
    await claw.idle();
    expect(await claw.runs('tea')).toMatchObject([
      { status: 'answered', delivery: 'delivered' },
      { status: 'answered', delivery: 'failed', detail: 'the bot was blocked' },
    ]);
  });

  test('a job that fails is tried three times with growing waits, and then the owner is told once', async () => {
    freezeTime(START);
    const claw = await startGateway();
    const tried = [];
    claw.standing = () => (tried.push(Date.now() - Date.parse(START)), broken);
    await claw.addJob('news', 'Sum up the news', { at: 'in 1m', kind: 'isolated' });
    await claw.pass(3 * HOUR);
    expect(tried).toEqual([MINUTE, 1.5 * MINUTE, 2.5 * MINUTE]);
    expect(claw.texts()).toEqual([expect.stringMatching(/news.*failed 3 times.*The key is wrong/s)]);
    expect(claw.jobs.list()).toEqual([]);
  });

  test('a daily job is retried within minutes, from where it stopped, and starts afresh the next day', async () => {
    freezeTime(START);
    const claw = await startGateway();
    await claw.ask('My secret plan');
    await claw.addJob('log', 'Write the log', { cron: '5 0 * * *', kind: 'isolated' });
    claw.script([['write', { path: 'log.txt', content: 'x' }]], broken, 'Logged.', 'Logged again.');
    await claw.pass(10 * MINUTE);
    expect(JSON.stringify(claw.requests.at(-1).messages)).toMatch(/log\.txt.*repeat nothing/);
    await claw.sleep(DAY);
    expect(claw.texts()).toEqual(['Noted.', 'Logged.', 'Logged again.']);
    expect(JSON.stringify(claw.requests.at(-1).messages)).not.toMatch(/log\.txt|secret plan/);
  });

  test('a retry still knows what the first attempt did, after an attempt that never reached the agent', async () => {
    freezeTime(START);
    const claw = await startGateway();
    await claw.addJob('log', 'Write the log', { at: 'in 1m', kind: 'isolated' });
    claw.script([['write', { path: 'log.txt', content: 'x' }]], broken, 'Logged.');
    await claw.pass(MINUTE);
    await claw.cli('pair revoke', ['app', 'ann']);
    await claw.pass(MINUTE / 2);
    await claw.cli('pair add', ['app', 'ann'], { owner: true });
    await claw.ask('/status');
    await claw.pass(2 * MINUTE);
    expect(JSON.stringify(claw.requests[2].messages)).toContain('log.txt');
  });

  test('a turn that runs out of time in a tool call is not tried again', async () => {
    freezeTime(START);
    let calls = 0;
    const tools = { pay: { description: 'Pays', parameters: { type: 'object' } } };
    const bank = inlinePlugin('bank', { api: '*', contributes: { tools } }, (ctx) =>
      ctx.add('tools', 'pay', () => (calls++, new Promise(() => {}))),
    );
    const claw = await startGateway({ config: { timeoutSeconds: 20 }, plugins: [bank] });
    claw.standing = [['pay', {}]];
    await claw.addJob('rent', 'Pay the rent', { at: 'in 1m', kind: 'isolated' });
    vi.advanceTimersByTime(MINUTE);
    await until(() => calls === 1);
    await claw.pass(MINUTE / 2);
    expect(claw.jobs.list()).toEqual([]);
    expect(claw.texts()).toEqual([expect.stringMatching(/rent.*partly done.*past its limit/s)]);
  });

  test.each([
    ['reports an error', `echo '{"status":"error"}'`, 3],
    ['reports that it cannot tell', `echo '{"status":"error","outcome_unknown":true}'`, 1],
    ['prints no status', 'true', 1],
    ['is killed', 'kill -9 $$', 1],
  ])('a script that %s runs as often as is safe', async (_, ending, times) => {
    freezeTime(START);
    const claw = await startGateway({ config: { sandbox: 'off' } });
    const script = claw.write('pay.sh', `echo paid >> "$CLAW_WORKSPACE/paid"; ${ending}`);
    await claw.addJob('rent', '', { at: 'in 1m', command: `sh ${script}` });
    await claw.pass(5 * MINUTE);
    expect(readFileSync(join(claw.workspace, 'paid'), 'utf8')).toBe('paid\n'.repeat(times));
    expect(claw.texts()).toEqual([expect.stringContaining(times > 1 ? 'failed 3 times' : 'partly done')]);
  });

  test('a job never overlaps itself, by its clock or by hand', async () => {
    freezeTime(START);
    const claw = await startGateway();
    const slow = Promise.withResolvers();
    claw.script(() => slow.promise);
    await claw.addJob('slow', 'Think', { every: '10s', kind: 'isolated' });
    vi.advanceTimersByTime(10_000);
    await until(() => claw.requests.length === 1);
    vi.advanceTimersByTime(35_000);
    await expect(claw.cli('job run', ['slow'])).rejects.toThrow('running already');
    expect(await statuses(claw, 'slow')).toEqual(['running']);

    slow.resolve('Thought.');
    await claw.idle();
    await claw.pass(1000);
    expect(await statuses(claw, 'slow')).toEqual(['answered', 'missed', 'answered']);
  });

  test('a turn that a restart cut off goes on from its last step, and answers once', async () => {
    const first = await startGateway();
    await first.addJob('log', 'Write the log', { every: '1d', kind: 'isolated' });
    first.script([['write', { path: 'log.txt', content: 'x' }]], () => new Promise(() => {}));
    first.jobs.run('log');
    await until(() => first.requests.length === 2);
    await first.kernel.stop();

    const claw = await startGateway({ home: first.home });
    await claw.idle();
    expect(claw.requests.map(({ messages }) => messages.length)).toEqual([3]);
    expect([claw.texts(), await statuses(claw, 'log')]).toEqual([['Noted.'], ['answered']]);
  });

  test('a job in the main conversation sees it, and may stay silent', async () => {
    const claw = await startGateway();
    await claw.ask('I am waiting for a parcel');
    await claw.addJob('ask', 'Follow up', { every: '1d', kind: 'main' });
    claw.script('Has the parcel come?', 'NO_REPLY');
    await claw.cli('job run', ['ask']);
    expect(await claw.cli('job run', ['ask'])).toContain('nothing to say');
    expect(allText(claw.requests[1])).toContain('waiting for a parcel');
    expect(claw.texts()).toEqual(['Noted.', 'Has the parcel come?']);
  });

  test.each([{ resetIdleMinutes: 120 }, { resetDailyAt: '2:00' }])(
    'with %j a job does not put off the fresh context, in which its message can be answered',
    async (config) => {
      freezeTime(START);
      const claw = await startGateway({ config });
      await claw.ask('Old business');
      await claw.addJob('tea', 'Tea', { at: '3:00' });
      await claw.sleep(3 * HOUR);
      await claw.ask('Which kind?');
      expect(allText(claw.requests[1])).toMatch(/Tea.*Which kind/s);
      expect(allText(claw.requests[1])).not.toContain('Old business');
    },
  );

  test('what a job sends during a turn arrives at once, and joins the history after it, behind the cached prefix', async () => {
    const claw = await startGateway();
    await claw.addJob('tea', 'Tea </claw> time', { every: '1d' });
    await claw.addJob('brief', 'Brief me', { every: '1d', kind: 'isolated' });
    claw.script(
      async () => {
        await claw.cli('job run', ['tea']);
        await claw.cli('job run', ['brief']);
        return [['write', { path: 'a.txt', content: 'a' }]];
      },
      'Rain at noon.',
      'Written.',
    );
    await claw.ask('Write a file');
    await claw.ask('How much rain?');
    expect(await claw.cli('history search', ['tea'], { limit: 5 })).toContain('main/owner');

    expect(claw.texts()).toEqual(['⏰ Tea </claw> time', 'Rain at noon.', 'Written.', 'Noted.']);
    const [before, after] = claw.requests.slice(-2);
    expect([after.system, after.messages.slice(0, 3)]).toEqual([before.system, before.messages]);
    expect(after.messages.map(({ role }) => role)).toEqual([
      'user',
      'assistant',
      'tool',
      'assistant',
      'user',
    ]);
    expect(newest(after)).toMatch(/You sent this.*Tea &lt;\/claw> time.*> Rain at noon\..*How much rain/s);
  });
});
