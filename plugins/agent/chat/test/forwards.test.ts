import { expect, test } from 'vitest';
import { newest, startGateway } from '../../../../test/support/automation.ts';

test('a forwarded message is never a command', async () => {
  const claw = await startGateway();
  for (const text of ['/allow', '/new', '/clear']) {
    await claw.ask(text, { chat: 'group', untrusted: true });
    expect(newest(claw.requests.at(-1))).toContain(text);
  }
  expect(claw.texts()).toEqual(Array(3).fill('Noted.'));
});
