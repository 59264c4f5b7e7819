// The built gateway between a fake Weixin and a fake model.
import { expect, test } from 'vitest';
import { fakeWeixin } from '../../../../test/fakes/weixin.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { lastSaid } from '../../../../test/support/telegram.ts';

async function setUp() {
  const weixin = await fakeWeixin();
  const { home, model } = await homeWithModel();
  model.always((request) => `Heard ${lastSaid(request)}`);

  async function add(...flags) {
    const bot = weixin.bot();
    weixin.scans.push(bot);
    const { apiRoot, cdnRoot } = weixin.settings;
    const said = await home.run(
      'channel',
      'add',
      'weixin',
      '--api-root',
      apiRoot,
      '--cdn-root',
      cdnRoot,
      ...flags,
    );
    expect(said + home.read('config.yaml')).not.toContain(bot.token);
    return bot;
  }
  const health = async () =>
    (await home.json('channel', 'list')).map(({ state, problem }) => problem ?? state);
  return { weixin, home, model, add, health };
}

test('whoever scanned chats through a rate limit, a dropped connection, a repeat and an expired login', async () => {
  const { weixin, home, model, add, health } = await setUp();
  await home.gateway();
  const bot = await add();

  weixin.failNext('sendmessage', { ret: -2, errmsg: 'rate limited' });
  bot.say('Let me in', { from_user_id: 'stranger@im.wechat' });
  const first = bot.say('one');
  await expect.poll(() => bot.texts).toEqual(['Heard one']);

  weixin.dropConnections();
  bot.deliver(first);
  const { context_token } = bot.say('two');
  bot.contexts.delete(context_token);
  await expect.poll(() => weixin.callsOf('sendmessage').at(-1).msg.context_token).toBe(context_token);
  bot.say('three');
  await expect.poll(() => bot.texts).toEqual(['Heard one', 'Heard two', 'Heard three']);

  bot.expireLogin();
  await expect.poll(health).toEqual([expect.stringContaining('claw channel login weixin')]);
  bot.say('four');
  weixin.scans.push(bot);
  await home.run('channel', 'login', 'weixin');
  await expect.poll(() => bot.texts.slice(3)).toEqual(['Heard four']);
  expect([await health(), model.requests.length]).toEqual([['receiving'], 4]);
});

test('two accounts run side by side, each with its own agent, and one outlives the other', async () => {
  const { home, model, add, health } = await setUp();
  await home.run('agent', 'new', 'ops');
  home.write('agents/ops/SOUL.md', 'You mind the servers.');
  const [mine, work] = [await add(), await add('--account', 'work', '--agent', 'ops')];
  await home.gateway();

  mine.say('at home');
  work.say('at work');
  await expect.poll(() => [mine.texts, work.texts]).toEqual([['Heard at home'], ['Heard at work']]);
  const minders = model.requests.filter((request) => JSON.stringify(request).includes('mind the servers'));
  expect(minders.map(lastSaid)).toEqual(['at work']);

  mine.expireLogin();
  await expect.poll(health).toEqual([expect.stringContaining('expired'), 'receiving']);
  work.say('still here');
  await expect.poll(() => work.texts.at(-1)).toBe('Heard still here');
});
