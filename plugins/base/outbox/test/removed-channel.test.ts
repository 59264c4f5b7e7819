import { expect, test } from 'vitest';
import { homeOnWire } from '../../../../test/support/wire.ts';

test("what waits for a channel that was removed expires, and its notices reach the owner's terminal", async () => {
  const { home, owner } = await homeOnWire();
  await home.install(
    'teller',
    { requires: { outbox: '*' }, contributes: { cli: { tell: { description: 'x', example: 'x' } } } },
    `export default (ctx) => ctx.add('cli', 'tell', () => {
       ctx.use('outbox').notifyOwner('news', 'Some news.');
       ctx.use('outbox').post({ id: 'late', to: { channel: 'wire', chat: 'dm-gus' }, text: 'Too late.', expiresAt: 1 });
     });`,
  );
  const gateway = await home.gateway();
  await owner.ask('hi');
  await home.run('gateway', 'stop');
  await gateway.done;
  await home.run('tell');

  home.configure({ channels: {} });
  const { stderr } = await home.try('ask', 'hi');
  expect(stderr).toContain('Some news.');
  expect(stderr).toMatch(/wire chat dm-gus was not delivered[^]*Too late/);
  expect((await home.try('ask', 'hi')).stderr).toBe('');
});
