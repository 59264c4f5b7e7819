import { expect, test } from 'vitest';
import { startGateway } from '../../../../test/support/automation.ts';
import { Home } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';

test.for([
  ['telegram', '@ada', '123456789', 'a number'],
  ['slack', 'ada', 'U024BE7LH', 'a member ID'],
  ['imessage', 'Ada@example.com', 'ada@example.com', 'lower case'],
  ['imessage-work', '415 555 0123', '+14155550123', 'country code'],
])(
  '`pair add` on %s refuses %s, which no message would ever come from',
  async ([channel, bad, good, hint]) => {
    const home = new Home({ channels: { [channel]: {} } });
    const { code, stderr } = await home.try('pair', 'add', channel, bad, '--owner');
    expect([code, stderr]).toEqual([1, expect.stringContaining(hint)]);
    await home.run('pair', 'add', channel, good);
    expect(await home.json('pair', 'list')).toMatchObject([{ id: good, role: 'guest' }]);
  },
);

test('an owner who is added with their chat gets jobs there before they have written', async () => {
  const claw = await startGateway();
  await claw.cli('pair add', ['app-work', '42'], { owner: true, chat: 'dm-42' });
  const chat = await claw.kernel.find('chat');
  expect(chat.ownerAddress('main', 'app-work')).toEqual({ channel: 'app-work', chat: 'dm-42' });
});

test('a chat admits a guest by their code, and never an owner', async () => {
  const claw = await startGateway();
  await claw.ask('Hello', { from: 'bo' });
  const [, { code }] = await claw.cli('pair list', [], { json: true }).then(JSON.parse);
  await claw.ask(`/pair approve ${code} --owner`);
  expect(claw.texts().at(-1)).toContain('only at a terminal');
  await claw.ask(`/pair approve ${code}`);
  expect(claw.texts()).toContain('Admitted bo on app as a guest.');
  await claw.ask('/pair revoke app bo');
  expect(await claw.cli('pair list')).not.toContain('bo');
});

test('a group is admitted by its id, and never as the owner', async () => {
  const home = new InProcessHome({ channels: { telegram: {} } });
  expect((await home.try('pair', 'add', '--group', '--owner', 'telegram', '--', '-100')).code).toBe(1);
  await home.run('pair', 'add', '--group', 'telegram', '--', '-100');
  expect(await home.json('pair', 'list')).toMatchObject([{ id: '-100', role: 'group' }]);
});
