// An owner who has the web app and nothing else.
import { expect, test } from 'vitest';
import { Home, homeWithModel } from '../../../../test/support/home.ts';
import { end } from '../../../../test/support/telegram.ts';
import { WebClient, webLink } from '../../../../test/support/web.ts';

const signIn = async (home) => WebClient.signIn(await webLink(home));

test('a message whose turn fails before it reaches the history stays in the chat', async () => {
  const home = new Home();
  await home.gateway();
  const client = await signIn(home);
  const seen = await client.watch();
  await client.say('A long thought', { file: new File(['text'], 'notes.txt') });
  await expect.poll(() => seen.texts('problem').join()).toContain('No model');
  expect(seen.items).toMatchObject([
    { kind: 'owner', text: 'A long thought', files: [{ name: 'notes.txt' }] },
    { kind: 'problem' },
  ]);
});

test('notices that wait for a terminal are shown in the chat, and nothing is shown twice', async () => {
  const { home } = await homeWithModel();
  await home.install(
    'news',
    { requires: { outbox: '^1' }, contributes: { daemons: { news: {} } } },
    `export default (ctx) => ctx.add('daemons', 'news', () => ctx.use('outbox').notifyOwner('news', 'A job failed.'));`,
  );
  await home.gateway();
  await home.run('job', 'add', '--id', 'fern', '--every', '1d', 'Water the fern');
  await home.run('job', 'run', 'fern');
  const client = await signIn(home);
  const seen = await client.watch();
  await client.say('hi');
  await expect.poll(() => seen.texts('agent')).toContain('ok');
  expect(seen.texts('agent')).toEqual([expect.stringContaining('Water the fern'), 'A job failed.', 'ok']);
  expect(await home.try('ask', 'hi')).toMatchObject({ stdout: 'ok\n', stderr: '' });
});

test('a turn that outlives the gateway is delivered though no page is open', async () => {
  const { home, model } = await homeWithModel();
  const gateway = await home.gateway();
  model.script({ chunks: { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) } });
  await (await signIn(home)).say('hi');
  await expect.poll(() => model.requests).toHaveLength(1);
  await end(gateway, 'SIGKILL');
  await home.gateway();
  await expect.poll(async () => JSON.stringify(await home.json('receipts'))).toContain('"delivered"');
});
