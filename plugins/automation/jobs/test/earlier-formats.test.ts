import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freezeTime, HOUR, startGateway } from '../../../../test/support/automation.ts';
import { put } from '../../../../test/support/sandbox.ts';

test('the jobs that a plugin from the first scheduler template kept are taken over, once', async () => {
  freezeTime('2030-01-01T00:00:00Z');
  const first = await startGateway();
  await first.kernel.stop();
  const input = {
    conversation: 'main/owner',
    origin: 'automatic',
    engine: 'reminder',
    text: 'Tea',
    replyTo: { channel: 'app', chat: 'ann' },
  };
  const nextAt = Date.now() + HOUR;
  const saved = [
    ['tea', { id: 'tea', clock: { everyMs: 3 * HOUR }, input, nextAt }],
    ['spent', { id: 'spent', clock: { at: 1 }, input }],
  ];
  const file = put(join(first.home, 'state/plugins/clock/jobs.v1.json'), JSON.stringify(saved));

  const claw = await startGateway({ home: first.home });
  await claw.pass(5 * HOUR, HOUR);
  expect(claw.sent).toMatchObject([nextAt, nextAt + 3 * HOUR].map((at) => ({ text: '⏰ Tea', at })));
  expect([claw.jobs.list().length, existsSync(file), existsSync(`${file}.imported`)]).toEqual([
    1,
    false,
    true,
  ]);
});
