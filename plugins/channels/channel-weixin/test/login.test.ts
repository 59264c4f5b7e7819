import { expect, test } from 'vitest';
import { fakeWeixin } from '../../../../test/fakes/weixin.ts';
import { setUp } from './support.ts';

async function atPrompt(...answers) {
  const parts = await setUp();
  const [said, codes]: string[][] = [[], []];
  const login = () =>
    parts.channel.login!({
      name: 'weixin',
      settings: parts.link.settings,
      say: (text) => void said.push(text),
      showQr: (content) => void codes.push(content),
      ask: async () => answers.shift(),
    });
  return { ...parts, said, codes, login };
}

test('a login gets through a failed poll, a spent code, wrong digits and a move to another server', async () => {
  const { weixin, channel, link, secrets, said, codes, login } = await atPrompt('41', '42');
  const [second, third] = [await fakeWeixin(), await fakeWeixin()];
  const bot = third.bot();
  weixin.failNext('get_qrcode_status', 524);
  weixin.scans.push(
    { status: 'expired' },
    { status: 'verify_code_blocked' },
    { status: 'scaned_but_redirect', redirect_host: new URL(second.url).host },
  );
  second.scans.push({ status: 'need_verifycode' }, { status: 'scaned' }, bot);
  second.botRoot = third.url;

  expect(await login()).toEqual({ identity: bot.id, user: bot.user });
  expect([new Set(codes).size, secrets.TOKEN]).toEqual([3, bot.token]);
  expect(said.join('\n')).toMatch(/524[^]*expired[^]*too often[^]*did not match[^]*Confirm on your phone/);
  await channel.connect(link);
  bot.say('Hello');
  await expect.poll(() => link.committed).toHaveLength(1);
});

test.for([
  ['three spent codes', Array.from({ length: 3 }, () => ({ status: 'expired' })), /None of 3/],
  ['no bot', [{ status: 'confirmed', bot_token: 'new' }], /gave no bot/],
  ['no usable server', [{ status: 'confirmed', bot_token: 'new', ilink_bot_id: 'b', baseurl: 'x' }], /HTTPS/],
  ['a binding to another login', [{ status: 'binded_redirect' }], /Remove the bot/],
])('a login that ends with %s keeps the old token', async ([, scans, words]) => {
  const { weixin, secrets, login } = await atPrompt();
  secrets.TOKEN = 'old';
  weixin.scans.push(...(scans as Record<string, string>[]));
  await expect(login()).rejects.toThrow(words);
  expect(secrets.TOKEN).toBe('old');
});

test('a working token is offered and kept, and an expired one is replaced', async () => {
  const { weixin, bot, channel, link, secrets, login } = await atPrompt();
  const first = bot.token;
  weixin.scans.push(bot, { status: 'binded_redirect' }, bot);
  await login();
  expect(await login()).toEqual({ identity: bot.id, user: bot.user });
  expect(await channel.verify!(link.settings)).toBe(bot.id);

  bot.expireLogin();
  await expect(channel.verify!(link.settings)).rejects.toThrow('claw channel login');
  await login();
  expect(secrets.TOKEN).toBe(bot.token);
  expect(weixin.callsOf('get_bot_qrcode').map((body) => body.local_token_list)).toEqual([[], [first], []]);
});

test('an account needs a login, and a bot of its own', async () => {
  const { bot, channel, link, secrets } = await setUp();
  await expect(channel.connect(link)).rejects.toThrow('claw channel login weixin');
  secrets.TOKEN = bot.token;
  await channel.connect(link);
  await expect(channel.connect({ ...link, name: 'weixin-two' })).rejects.toThrow('"weixin" has the same bot');
});
