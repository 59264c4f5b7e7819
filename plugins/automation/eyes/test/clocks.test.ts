import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { DAY, freezeTime, HOUR, MINUTE, newest, startGateway } from '../../../../test/support/automation.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';
import { definition, put } from './support.ts';

const start = (home?) =>
  startGateway({ home, plugins: [bundledPlugin('eyes')], config: { heartbeatMinutes: 0 } });

async function watchClocks(...clocks) {
  freezeTime('2030-01-01T00:00:00Z');
  const claw = await start();
  const watch = definition('tea', ...clocks.map((clock) => [{ type: 'schedule', ...clock }, 'schedule.due']));
  await claw.cli('eyes start', [put(join(claw.home, 'tea.json'), JSON.stringify(watch))]);
  return claw;
}

test('a clock of a definition is a job, and the ticks that it missed become one', async () => {
  const first = await watchClocks({ every: '1h' }, { at: 'in 2h' });
  expect(await first.cli('job list')).toMatch(/eyes:tea .*every 1h[^]*eyes:tea:2 /);
  await first.kernel.stop();

  vi.setSystemTime(Date.now() + 3 * DAY);
  const claw = await start(first.home);
  await claw.pass(MINUTE);
  expect(claw.requests.map(newest)).toEqual(
    Array(2).fill(expect.stringMatching(/schedule\.due.*Tell me\.$/s)),
  );
  expect(claw.requests[0].tools).toMatchObject([{ name: 'message' }]);
  expect((await claw.cli('eyes events', ['tea'])).match(/schedule\.due +delivered/g)).toHaveLength(2);

  await claw.cli('job pause', ['eyes:tea']);
  await claw.pass(2 * HOUR, HOUR);
  expect([claw.requests.length, await claw.cli('eyes list')]).toEqual([
    2,
    expect.stringMatching(/tea +paused/),
  ]);
  await claw.cli('job remove', ['eyes:tea:2']);
  expect(await claw.cli('job list')).not.toContain('eyes:');
});

test('a watch whose only tick has come is done', async () => {
  const claw = await watchClocks({ at: 'in 1m' });
  await claw.pass(HOUR, MINUTE);
  expect([claw.texts(), await claw.cli('eyes list')]).toEqual([
    ['Noted.'],
    expect.stringMatching(/tea +done/),
  ]);
});

test('it follows a clock that went back, and a single tick is not spent on one that is far ahead', async () => {
  const claw = await watchClocks({ at: 'in 30d' }, { every: '1h' });
  await claw.sleep(365 * DAY);
  expect(claw.requests).toHaveLength(1);
  vi.setSystemTime(Date.now() - 365 * DAY);
  await claw.pass(2 * HOUR, 10 * MINUTE);
  expect(claw.jobs.runs('eyes:tea:2').filter(({ status }) => status === 'answered').length).toBeGreaterThan(
    1,
  );
  expect(claw.jobs.get('eyes:tea').nextAt).toBe(Date.parse('2030-01-31T00:00:00Z'));
});
