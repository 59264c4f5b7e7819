import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startGateway } from './support/automation.ts';
import { startWithGoal } from '../plugins/automation/goals/test/support.ts';
import { sleeper } from './support/sandbox.ts';
import { never, startClaw } from './support/subagents.ts';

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

test('a subagent that was at work in the backup wakes nobody', async () => {
  const first = await startClaw();
  first.child.standing = never;
  first.parent.script([['subagent', { task: 'Pay the rent' }]], 'Started');
  await first.ask('Go');
  const claw = await startClaw(await restore(first));
  await (
    await claw.kernel.load('daemons', 'subagents')
  )();
  await claw.idle();
  expect([claw.parent.requests, claw.child.requests]).toEqual([[], []]);
  await claw.ask('And?');
  expect(JSON.stringify(claw.parent.requests[0].messages.slice(-2))).toContain('Pay the rent');
});

test('a background command that was cut off wakes the agent after a restart, and not after a restore', async () => {
  let claw = await startGateway({ config: { sandbox: 'off' } });
  for (const restored of [false, true]) {
    Object.assign(await claw.kernel.find('host'), { role: 'gateway' });
    await claw.call('shell', { command: sleeper().command, background: true });
    await (restored ? restore(claw) : claw.kernel.stop());
    claw = await startGateway({ home: claw.home, config: { sandbox: 'off' } });
    await claw.idle();
    expect(claw.requests).toHaveLength(restored ? 0 : 1);
  }
});
