import { expect, test, vi } from 'vitest';
import { DAY, freezeTime } from '../../../../test/support/automation.ts';
import { startSpending } from './support.ts';

async function start(config, input, cached = 0) {
  freezeTime('2030-01-01T12:00Z');
  const claw = await startSpending(config);
  return Object.assign(claw, { answer: () => 'Done.', usage: { input, cached, output: 0 } });
}

/** The pace of a chat's messages needs the clock to move. */
async function ask(claw, text, where?) {
  vi.advanceTimersByTime(10_000);
  await claw.ask(text, where);
  return claw.texts().at(-1);
}

test("with no prices, the owner is warned, then asked, and a yes lasts for that day's next stretch", async () => {
  // Each call counts as 4,000,000 tokens.
  const claw = await start({}, 13_000_000, 10_000_000);
  for (let turn = 0; turn < 5; turn++) await ask(claw, 'Go.');
  expect(claw.texts().filter((text) => text !== 'Done.')).toEqual([
    expect.stringMatching(/nearly used up: 80% of 20,000,000 tokens \(dailyCaps\.owner/),
  ]);

  await claw.say('More.');
  await claw.reply('deny');
  await claw.idle();
  expect(claw.texts().join()).toMatch(/is used up \(dailyCaps\.owner: 20000000\).*\/spending more owner/);
  expect(claw.calls).toHaveLength(5);

  await claw.say('/retry');
  await claw.reply('approve');
  await claw.idle();
  expect(await ask(claw, 'And more.')).toBe('Done.');
  expect(await ask(claw, '/spending')).toContain('70% of 40,000,000 tokens');
  vi.setSystemTime(Date.now() + DAY);
  expect(await ask(claw, '/spending')).toContain('own messages: 0% of 20,000,000 tokens');
});

test("many guests and unattended work run out by themselves, and leave the owner's day whole", async () => {
  const claw = await start({}, 3_000_000);
  for (const from of ['bo', 'cy', 'di']) {
    await claw.cli('pair add', ['app', from]);
    await ask(claw, 'Hi.', { from });
  }
  expect(claw.sent.find(({ chat }) => chat === 'di').text).toContain('dailyCaps.guests');
  await claw.addJob('news', 'Look.', { kind: 'isolated', every: '1d' });
  for (let run = 0; run < 2; run++) await claw.cli('job run', ['news']).catch(() => {});
  await claw.idle();
  expect(claw.calls).toHaveLength(3);
  expect(claw.texts().join()).toMatch(/\/spending more guests[^]*\/spending more unattended/);

  expect(await ask(claw, '/spending')).toContain('own messages: 0%');
  expect(await ask(claw, '/spending more guests', { from: 'di' })).not.toContain('is now');
  expect(await ask(claw, '/spending more guests')).toContain('is now 11,000,000 tokens');
  expect(await ask(claw, '/retry', { from: 'di' })).toBe('Done.');
  expect(await ask(claw, '/spending more cake')).toContain('one of guest, guests, unattended, owner');
});

test('the defaults give way to a higher total and to a higher cap for each guest', async () => {
  const claw = await start({ dailyCaps: { total: 100_000_000, guest: 60_000_000 } }, 25_000_000);
  await claw.cli('pair add', ['app', 'bo']);
  for (const from of ['ann', 'ann', 'bo', 'bo']) expect(await ask(claw, 'Hi.', { from })).toBe('Done.');
  expect(await ask(claw, 'Hi.')).toContain('dailyCaps.total');
  expect(claw.questions()).toEqual([]);
});
