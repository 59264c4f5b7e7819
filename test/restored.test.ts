import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startGateway } from './support/automation.ts';
import { startWithGoal } from './support/goals.ts';

/** Leaves the home as `claw restore` does. */
async function restore({ kernel, home }) {
  await kernel.stop();
  writeFileSync(join(home, 'state/restored'), String(Date.now()));
  return { home };
}

test('what a channel reads back from before a restore is not done again, and the chat is told once', async () => {
  const writtenAt = Date.now() - 1000;
  const claw = await startGateway(await restore(await startGateway()));
  await claw.ask('Pay the rent', { writtenAt });
  await claw.ask('/new', { writtenAt });
  expect([claw.requests, claw.texts()]).toEqual([[], [expect.stringContaining('Send again')]]);
  await claw.ask('Hello', { writtenAt: Date.now() });
  expect(claw.texts().at(-1)).toBe('Noted.');
});

test('a restored goal waits until the owner resumes it', async () => {
  const { home } = await restore(await startWithGoal());
  const { remind, settlesAt, ask, command, status } = await startWithGoal({
    home,
    config: { goalMaxTurns: 1 },
  });
  await remind();
  await ask('Hello');
  await settlesAt(0);
  expect(await status()).toMatchObject({ state: 'active', fault: { kind: 'restored' } });
  await command('/goal resume');
  await settlesAt(1);
});
