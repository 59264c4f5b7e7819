// The built gateway and the real libraries of discord.js, between a fake Discord and a fake model.
import { expect, test } from 'vitest';
import { Refusal } from '../../../../test/fakes/discord-rules.ts';
import { fakeDiscord } from '../../../../test/fakes/discord.ts';
import { chunk } from '../../../../test/fakes/openai-answers.ts';
import { end, homeWithTelegram, lastSaid } from '../../../../test/support/telegram.ts';
import { WebClient, webLink } from '../../../../test/support/web.ts';

const CREATE = 'POST /channels/:id/messages';

/** Ann owns the agent on Discord and on Telegram. The model repeats what it hears unless it is scripted. */
async function setUp() {
  const { home, model, ann: onTelegram, admit } = await homeWithTelegram();
  const discord = await fakeDiscord();
  const ann = discord.user('Ann');
  home.env.DISCORD_BOT_TOKEN = discord.token;
  model.always((request) => `Heard ${lastSaid(request)}`);
  await admit(onTelegram, '--owner');
  const flags = ['--token-env', 'DISCORD_BOT_TOKEN', '--api-root', discord.url, '--owner', ann.user.id];
  await home.run('channel', 'add', 'discord', ...flags);

  async function start() {
    discord.gateway.session = undefined;
    const gateway = await home.gateway();
    await expect.poll(() => discord.gateway.session).toBeDefined();
    return gateway;
  }
  const shows = (...texts) => expect.poll(() => [ann.texts, ann.previews]).toEqual([texts, []]);
  return { home, model, discord, ann, onTelegram, start, shows };
}

test('a chat outlasts a rate limit, a dropped connection and a redelivered event', async () => {
  const { home, model, discord, ann, start, shows } = await setUp();
  await start();

  const first = ann.say('one');
  await shows('Heard one');
  discord.failNext(CREATE, 0.2);
  discord.gateway.drop();
  ann.deliver(first);
  ann.say('two');
  await shows('Heard one', 'Heard two');
  expect(model.requests).toHaveLength(2);
  expect((await home.json('channel', 'list')).at(-1)).toMatchObject({ name: 'discord', state: 'receiving' });
});

test('a button approves', async () => {
  const { home, model, ann, start } = await setUp();
  await start();
  model.script([['write', { path: `${home.userHome}/outside.txt`, content: 'yes' }]], 'Written.');
  ann.say('Write it outside');
  const button = () => ann.sent.flatMap(({ components = [] }) => components)[0]?.components[0];
  await expect.poll(button).toBeDefined();
  const answer = ann.press(button().label);
  await expect.poll(() => ann.texts).toContain('Written.');
  expect([home.read('../outside.txt'), answer()]).toEqual(['yes', { type: 7, data: { components: [] } }]);
});

test('narration shows in an edited preview, and only the answer stays, even if deleting fails at first', async () => {
  const { model, discord, ann, start, shows } = await setUp();
  await start();
  async function* slowly() {
    yield chunk({ content: 'One' });
    await expect.poll(() => ann.previews).toEqual(['One']);
    yield chunk({ content: ' two' });
    await expect.poll(() => ann.previews).toEqual(['One two']);
    const call = { name: 'write', arguments: '{"path":"count.md","content":"3"}' };
    yield chunk({ tool_calls: [{ index: 0, id: 'c1', type: 'function', function: call }] }, 'tool_calls');
  }
  model.script({ chunks: slowly() }, 'Three');
  discord.failNext('DELETE /channels/:id/messages/:id', new Refusal(502, 0, 'Bad Gateway'));
  ann.say('Count');
  await shows('Three');
});

test('kills leave no preview and no second reply, and what was said meanwhile is answered', async () => {
  const { model, discord, ann, start, shows } = await setUp();
  async function* stuck() {
    yield chunk({ content: 'Let me think' });
    await new Promise(() => {});
  }
  model.script({ chunks: stuck() });
  let gateway = await start();
  discord.failNext(CREATE, 'hang');
  ann.say('one');
  await expect.poll(() => ann.previews).toEqual(['Let me think']);
  await end(gateway, 'SIGKILL');
  gateway = await start();
  await shows('Heard one');

  discord.failNext(CREATE, 'hang');
  ann.say('two');
  await expect.poll(() => ann.texts).toContain('Heard two');
  await end(gateway, 'SIGKILL');
  discord.nonces.clear();
  ann.say('three');
  await start();
  await shows('Heard one', 'Heard two', 'Heard three');
});

test('the owner goes from Telegram to Discord to the web app in one conversation, and is answered where they spoke', async () => {
  const { home, model, ann, onTelegram, start, shows } = await setUp();
  await start();
  const web = await WebClient.signIn(await webLink(home));
  const page = await web.watch();

  await onTelegram.ask('Plan a trip');
  ann.say('To Oslo');
  await shows('Heard To Oslo');
  await web.say('In May');
  await expect.poll(() => page.items.map(({ text }) => text)).toContain('Heard In May');

  expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/Heard Plan a trip.*Heard To Oslo.*In May/);
  const receipts = await home.json('receipts');
  const sentTo = receipts.map(({ deliveries }) => deliveries.map(({ to }) => to.channel).join());
  expect(sentTo.toSorted()).toEqual(['discord', 'telegram', 'web']);
  expect([onTelegram.texts, ann.texts]).toEqual([['Heard Plan a trip'], ['Heard To Oslo']]);
});
