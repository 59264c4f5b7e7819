import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { modelError } from '@claw/core/lib';
import { expect, test, vi } from 'vitest';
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
import { ROOT } from '../../../../test/support/home.ts';

async function withChecklist(config = {}) {
  freezeTime('2030-01-01T00:00:00Z');
  const claw = await startGateway({ config });
  claw.write('HEARTBEAT.md', '# Checklist\n- Is the disk full?\n');
  claw.standing = 'HEARTBEAT_OK';
  return claw;
}

test('a week with an empty checklist makes no model call and stores nothing', async () => {
  const claw = await withChecklist();
  const changes = () => claw.store.get('SELECT total_changes() AS count').count;
  claw.write('HEARTBEAT.md', readFileSync(join(ROOT, 'plugins/agent/workspace/templates/HEARTBEAT.md')));
  await claw.pass(HOUR);
  const before = changes();
  await claw.pass(7 * DAY, HOUR);
  claw.write(
    'HEARTBEAT.md',
    '\uFEFF# Checklist\r\n\r\n- [ ]\r\n- [x] Done\r\n<!--\r\n- Old\r\n-->\r\n---\r\n',
  );
  await claw.pass(DAY, HOUR);
  expect([claw.requests, claw.sent, changes()]).toEqual([[], [], before]);
});

test('a silent beat reaches nobody and leaves no history, wherever the token stands', async () => {
  const claw = await withChecklist({ heartbeatBody: 'Anything?' });
  claw.script(
    [['read', { path: 'HEARTBEAT.md' }]],
    'HEARTBEAT_OK',
    '**HEARTBEAT_OK**.',
    'All quiet, so HEARTBEAT_OK for now.',
  );
  await claw.pass(90 * MINUTE);
  expect(claw.requests.map(({ messages }) => messages.length)).toEqual([1, 3, 1, 1]);
  expect(claw.requests[0].system).toContain('Is the disk full?');
  expect(newest(claw.requests[0])).toMatch(/Anything\?$/);
  expect([claw.sent, claw.history.since(0, 10)]).toEqual([[], []]);

  const finding = 'The disk is full.';
  claw.script(`${finding} HEARTBEAT_OK`);
  await claw.pass(30 * MINUTE);
  expect(claw.texts()).toEqual([finding]);
});

test("a finding goes to the owner's first DM, where they can answer it, and the next beat knows of it", async () => {
  const claw = await withChecklist();
  await claw.cli('pair add', ['app-work', 'ann'], { owner: true });
  claw.script('Hi.', 'The disk is full.');
  await claw.ask('I am moving house', { on: 'app-work' });
  await claw.pass(HOUR);
  expect(claw.sent.slice(1)).toMatchObject([{ channel: 'app', chat: 'ann', text: 'The disk is full.' }]);
  expect(newest(claw.requests[2])).toMatch(/Owner: I am moving house.*The disk is full/s);
  await claw.ask('Which disk?');
  expect(allText(claw.requests[3])).toMatch(/The disk is full.*Which disk/s);
  expect(allText(claw.requests[3])).not.toContain('HEARTBEAT');
});

test('under a global scope, a finding stays out of the shared conversation', async () => {
  const claw = await withChecklist({ scope: 'global' });
  claw.script('Your salary is in.');
  await claw.pass(30 * MINUTE);
  expect(claw.texts()).toEqual(['Your salary is in.']);
  expect(claw.history.since(0, 10, 'main/global')).toEqual([]);
});

test.each([
  [{ heartbeatMinutes: 0 }, 0],
  [{ agents: { main: { heartbeatMinutes: 0 } } }, 0],
  [{ heartbeatMinutes: 480 }, 3],
  [{ heartbeatHours: '9:00-11:00', timeZone: 'Asia/Tokyo' }, 4],
  [{ heartbeatHours: '23-2', timeZone: 'Asia/Tokyo' }, 6],
])('with %j a day has %i beats', async (config, beats) => {
  const claw = await withChecklist(config);
  await claw.pass(DAY, 30 * MINUTE);
  expect(claw.requests).toHaveLength(beats);
});

test('it does not beat while a turn runs, nor in a burst after a sleep or a restart', async () => {
  const claw = await withChecklist({ heartbeatMinutes: 1 });
  const slow = Promise.withResolvers();
  claw.script(() => slow.promise);
  await claw.say('Think hard');
  await until(() => claw.requests.length === 1);
  vi.advanceTimersByTime(MINUTE);
  slow.resolve('Done.');
  await claw.idle();
  expect(claw.requests).toHaveLength(1);

  await claw.sleep(DAY);
  expect(claw.requests).toHaveLength(2);
  await claw.kernel.stop();
  const again = await startGateway({ home: claw.home, config: { heartbeatMinutes: 1 } });
  await again.pass(MINUTE / 2);
  expect(again.requests).toHaveLength(0);
  await again.pass(MINUTE / 2);
  expect(again.requests).toHaveLength(1);
});

test('one that keeps failing is tried less often, is told of once a day, and recovers by itself', async () => {
  const claw = await withChecklist();
  claw.standing = modelError('refused', 'The key is wrong.');
  await claw.pass(DAY - HOUR, 5 * MINUTE);
  expect(claw.requests.length).toBeLessThan(30);
  expect(claw.texts()).toEqual([expect.stringMatching(/heartbeat.*failed 3 times.*The key is wrong/s)]);

  claw.standing = 'HEARTBEAT_OK';
  await claw.pass(2 * HOUR, 5 * MINUTE);
  expect(claw.jobs.list()).toMatchObject([{ id: 'heartbeat:main', failures: 0 }]);
});

test('it is listed only while its checklist holds a task', async () => {
  const claw = await withChecklist();
  expect(await claw.cli('job list')).toMatch(/^heartbeat:main .*every 30m/m);
  claw.write('HEARTBEAT.md', '# Checklist\n');
  expect(await claw.cli('job list')).toContain('There are no jobs');
});

test('beats that the owner stops are no failures', async () => {
  const claw = await withChecklist();
  for (let beats = 1; beats <= 3; beats++) {
    claw.script(({ signal }) => once(signal, 'abort').then(() => signal.throwIfAborted()));
    vi.advanceTimersByTime(30 * MINUTE);
    await until(() => claw.requests.length === beats);
    await claw.ask('/stop');
  }
  const stopped = claw.inbox.receipts({ conversation: 'main/heartbeat', limit: 9 });
  expect(stopped.map(({ status }) => status)).toEqual(Array(3).fill('stopped'));
  await claw.pass(HOUR, 30 * MINUTE);
  expect(claw.requests).toHaveLength(5);
  expect(claw.texts().join()).not.toContain('failed');
});

test.each([365, -365])('it goes on after beats failed under a clock that was %i days off', async (days) => {
  const claw = await withChecklist();
  vi.setSystemTime(Date.now() + days * DAY);
  claw.script(...Array(3).fill(modelError('refused', 'The certificate is not valid.')));
  await claw.pass(2 * HOUR, 30 * MINUTE);
  expect(claw.requests.length).toBeGreaterThan(0);

  vi.setSystemTime(Date.now() - days * DAY);
  await claw.pass(2 * HOUR, 5 * MINUTE);
  const before = claw.requests.length;
  await claw.pass(HOUR, 5 * MINUTE);
  expect(claw.requests).toHaveLength(before + 2);
});
