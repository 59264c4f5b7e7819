import { modelError } from '@claw/core/lib';
import { expect, test, vi } from 'vitest';
import { DAY, freezeTime, HOUR, MINUTE, startGateway, until } from '../../../../test/support/automation.ts';

const YEAR = 365 * DAY;
const config = { heartbeatMinutes: 0 };

async function withJobs() {
  freezeTime('2030-01-01T00:00:00Z');
  const claw = await startGateway({ config });
  await claw.addJob('daily', 'Daily', { cron: '0 9 * * *' });
  await claw.addJob('weekly', 'Weekly', { every: '1w' });
  await claw.addJob('rent', 'Pay the rent', { at: '2030-02-01 09:00' });
  await claw.addJob('task', 'Book it', { at: '2030-02-01 10:00', kind: 'isolated' });
  return claw;
}

const shift = (ms) => vi.setSystemTime(Date.now() + ms);
const dueTimes = (claw) =>
  Object.fromEntries(claw.jobs.list().map(({ id, nextAt }) => [id, new Date(nextAt).toJSON()]));

async function restart({ kernel, home }, shiftMs) {
  await kernel.stop();
  shift(shiftMs);
  return startGateway({ home, config });
}

test.each([
  ['ahead', YEAR],
  ['behind', -YEAR],
])('after a short start with the clock a year %s, every job is due as before', async (_, wrong) => {
  const first = await withJobs();
  const before = dueTimes(first);
  const misled = await restart(first, wrong);
  await misled.pass(2 * MINUTE);
  expect(misled.texts().filter((text) => text.startsWith('⏰ Pay'))).toEqual([]);
  expect(misled.requests).toEqual([]);

  const claw = await restart(misled, -wrong);
  await claw.pass(MINUTE);
  expect(dueTimes(claw)).toEqual(before);
  expect(claw.texts()).toEqual([]);
});

test('what a clock that stayed ahead has missed comes due at its real time, once the running gateway is corrected', async () => {
  const first = await withJobs();
  const before = dueTimes(first);
  const claw = await restart(first, YEAR);
  await claw.pass(15 * MINUTE, MINUTE);
  expect(claw.texts().join()).toMatch(/Pay the rent.*was due on/s);
  for (const id of ['daily', 'weekly']) await claw.cli('job remove', [id]);
  expect(claw.jobs.list()).toEqual([]);

  claw.sent.length = 0;
  shift(-YEAR);
  await claw.pass(MINUTE);
  expect(dueTimes(claw)).toEqual({ rent: before.rent, task: before.task });
  expect(claw.texts()).toEqual([expect.stringMatching(/clock has gone back.*Pay the rent.*Book it/s)]);

  await claw.sleep(Date.parse(before.rent) - Date.now());
  await claw.sleep(HOUR);
  expect(claw.texts().slice(1)).toEqual(['⏰ Pay the rent', 'Noted.']);
});

test('when the clock was hours ahead, a reminder that came early comes again, and work that was done does not', async () => {
  freezeTime('2030-01-01T00:00:00Z');
  const claw = await startGateway({ config });
  await claw.addJob('call', 'Call Bo', { at: '9:00' });
  await claw.addJob('once', 'Pay the rent', { at: '9:00', kind: 'isolated' });
  await claw.addJob('daily', 'Buy bread', { cron: '0 9 * * *', kind: 'isolated' });
  await claw.sleep(9 * HOUR);
  expect(claw.requests).toHaveLength(2);

  shift(-8 * HOUR);
  await claw.pass(9 * HOUR, 10 * MINUTE);
  expect(claw.texts().filter((text) => text === '⏰ Call Bo')).toHaveLength(2);
  expect(claw.requests).toHaveLength(2);
  expect(dueTimes(claw)).toEqual({ daily: '2030-01-02T09:00:00.000Z' });
});

test('boots with the clock behind repeat nothing, and name the one-off jobs only once', async () => {
  const claw = await withJobs();
  await claw.addJob('call', 'Call Bo', { at: '9:00' });
  await claw.addJob('often', 'Often', { every: '30m' });
  await claw.sleep(8 * HOUR + 59 * MINUTE);
  await claw.pass(3 * MINUTE);
  claw.sent.length = 0;
  const before = dueTimes(claw);

  for (const ms of [-YEAR, YEAR, -YEAR, YEAR]) {
    shift(ms);
    await claw.pass(MINUTE);
  }
  expect(claw.texts()).toEqual([expect.stringMatching(/dates may be wrong too:\n.*rent.*\n.*Book it.*$/)]);
  expect(dueTimes(claw)).toEqual(before);
});

test('a run that failed under a clock that was ahead is tried again once it is corrected', async () => {
  freezeTime('2031-01-01T00:00:00Z');
  const claw = await startGateway({ config });
  await claw.addJob('news', 'Read the news', { every: '1h', kind: 'isolated' });
  claw.script(modelError('refused', 'The certificate has expired.'), 'The news.');
  await claw.sleep(HOUR);
  shift(-YEAR);
  await claw.pass(2 * MINUTE);
  expect(claw.texts()).toEqual(['The news.']);
});

test('a one-off job that is over leaves no timer after a month, and its name can be used at once', async () => {
  freezeTime('2030-01-01T00:00:00Z');
  const claw = await startGateway({ config });
  for (const text of ['Tea', 'Coffee']) {
    await claw.addJob('drink', text, { at: 'in 1m' });
    await claw.pass(MINUTE);
  }
  expect(claw.texts()).toEqual(['⏰ Tea', '⏰ Coffee']);
  await expect(claw.cli('job run', ['drink'])).rejects.toThrow('no job');
  await claw.sleep(31 * DAY);
  expect(vi.getTimerCount()).toBe(0);
});

test('runs that the owner stops are no failures', async () => {
  freezeTime('2030-01-01T00:00:00Z');
  const claw = await startGateway({ config });
  await claw.addJob('slow', 'Think hard', { every: '10m', kind: 'main' });
  for (let runs = 1; runs <= 3; runs++) {
    claw.script(({ signal }) => new Promise((_, reject) => (signal.onabort = () => reject(signal.reason))));
    vi.advanceTimersByTime(10 * MINUTE);
    await until(() => claw.requests.length === runs);
    await claw.ask('/stop');
  }
  await claw.pass(10 * MINUTE);
  const statuses = (await claw.runs('slow')).map(({ status }) => status);
  expect(statuses).toEqual(['answered', 'stopped', 'stopped', 'stopped']);
  expect(claw.texts().join()).not.toContain('⚠️');
});
