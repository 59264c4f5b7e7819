import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { resolveTestNames } from '../../../../test/support/internet.ts';
import { needsChromium, processesWith, refOf, startBrowser, startShop } from './support.ts';

needsChromium();

test('the agent signs in, orders, and attaches the receipt, and only the owner stays signed in after a restart', async () => {
  const [shop, resolved] = [await startShop(), resolveTestNames()];
  const claw = await startBrowser();
  claw.grant(shop.url);
  claw.write('note.txt', 'Leave it with Zoë.');
  const outside = join(tempDir(), 'diary.txt');
  writeFileSync(outside, 'Private.');

  const door = await claw.browse('open', { url: shop.url });
  expect(door).toMatch(/^Page: Sign in <.*>\ntextbox "User" \[\w+]\ntextbox "Password" \[\w+]\nbutton/);
  await claw.browse('type', { ref: refOf(door, 'User'), text: 'ann' });
  const form = await claw.browse('type', {
    ref: refOf(door, 'Password'),
    text: 'correct horse',
    submit: true,
  });
  expect(form).toContain('heading "Hello, Ann"');

  const address = refOf(form, 'Address');
  expect(await claw.browse('type', { ref: address, text: '1 Straße' })).toMatch(
    /Changed:\n- .*\n\+ .*: 1 Straße$/,
  );
  await claw.browse('select', { ref: refOf(form, 'Colour'), text: 'Blue' });
  const upload = (path) => claw.browse('upload', { ref: refOf(form, 'Note'), path });
  expect(await upload('../../state/store/claw.sqlite')).toContain('cannot be granted');
  expect(await upload(outside)).toContain('The owner said no');
  await upload('note.txt');
  claw.answers.push('Yes');
  const thanks = await claw.browse('click', { ref: refOf(form, 'Order') });
  expect(shop.orders).toEqual([
    { address: '1 Straße', colour: 'b', note: ['note.txt', 'text/plain', 'Leave it with Zoë.'] },
  ]);
  expect(await claw.browse('click', { ref: address })).toContain('no longer on the page');

  let result = await claw.browse('click', { ref: refOf(thanks, 'Receipt') });
  while (!result.includes('Downloaded')) result = await claw.browse('snapshot');
  const [, path] = /^Downloaded (.*)/.exec(result);
  const files = [];
  (await claw.kernel.find('outbox')).attach(
    'test',
    {
      split: async (output) => [output],
      pace: async () => {},
      send: async (piece) => void files.push(...(piece.files ?? [])),
    },
    new AbortController().signal,
  );
  await claw.use('attach', { path });
  await expect.poll(() => files.map(({ name }) => name)).toEqual(['receipt.pdf']);
  expect(readFileSync(files[0].path, 'latin1')).toBe('%PDF-1.4 \xff one kettle');
  expect(claw.questions).toEqual([
    expect.stringContaining(dirname(outside)),
    expect.stringContaining('Click "Order"'),
  ]);

  await claw.kernel.stop();
  await expect.poll(() => processesWith(claw.home)).toEqual([]);

  const again = await startBrowser({ home: claw.home, config: { browser: { idleSeconds: 0.05 } } });
  again.child.script([['browser', { action: 'open', url: shop.url }]], 'Done.');
  await again.use('subagent', { task: 'Look at the shop.' });
  expect(await again.browse('open', { url: shop.url }, { text: `Open ${shop.url}` })).toContain('Hello, Ann');
  await again.idle();
  expect(again.child.requests.at(-1).messages.at(-1).text).toContain('Page: Sign in');

  // Both close when they are idle, and neither had anything of its own to look up.
  await expect.poll(() => processesWith(claw.home)).toEqual([]);
  expect(await again.browse('snapshot')).toContain('Begin with "open"');
  expect(resolved).toEqual([]);
});
