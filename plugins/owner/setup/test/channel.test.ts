import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { fakeTelegram } from '../../../../test/fakes/telegram.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { inTerminal, terminalTest } from '../../../../test/support/terminal.ts';

async function setUp() {
  const telegram = await fakeTelegram();
  onTestFinished(() => telegram.close());
  const { home } = await homeWithModel();
  const command = ['channel', 'add', 'telegram', '--api-root', telegram.url];
  const add = (flags, env = { BOT: telegram.token }) => home.start([...command, ...flags], { env }).done;
  return { home, telegram, command, add, channels: () => parse(home.read('config.yaml')).channels };
}

test('an added account is picked up by the running gateway, and answers its owner', async () => {
  const { home, telegram, add, channels } = await setUp();
  await home.gateway();
  const ada = telegram.user('Ada');
  const { code, stdout, stderr } = await add(['--token-env', 'BOT', '--owner', `${ada.id}`]);

  expect(code, stderr).toBe(0);
  expect(stdout).toContain('@claw_test_bot');
  expect(stdout + stderr).not.toContain(telegram.token);
  expect(channels()).toEqual({ telegram: { tokenEnv: 'BOT', apiRoot: telegram.url } });
  ada.say('hi');
  await expect.poll(() => telegram.sent.map(({ text }) => text)).toEqual(['ok']);
});

test.for([
  ['a wrong token', ['--token-env', 'WRONG'], /token/i],
  ['a missing token', [], /claw secret set TELEGRAM_BOT_TOKEN/],
  ['a token in place of its name', ['--token-env', '1:secret'], /--token-env must be the name of a secret/],
  ['a username in place of an id', ['--token-env', 'BOT', '--owner', '@ada'], /--owner must be a number/],
  ['an unknown agent', ['--token-env', 'BOT', '--agent', 'ops'], /claw agent new ops/],
])('%s is named, and nothing is written', async ([, flags, words]) => {
  const { home, telegram, add, channels } = await setUp();
  const { code, stderr } = await add(flags, { BOT: telegram.token, WRONG: '1:not-the-token' });
  expect([code, stderr]).toEqual([1, expect.stringMatching(words)]);
  expect([readdirSync(home.dir), channels()]).toEqual([['config.yaml'], undefined]);
});

test('a second account has its own secret and agent, and each is changed and removed by itself', async () => {
  const { home, telegram, add, channels } = await setUp();
  await home.run('agent', 'new', 'ops');
  await add(['--token-env', 'BOT']);
  expect((await add(['--account', 'work', '--token-env', 'BOT'])).stderr).toContain(
    'telegram uses BOT already',
  );
  await add(['--account', 'work'], { TELEGRAM_BOT_TOKEN_WORK: telegram.token });
  await add(['--account', 'work', '--agent', 'ops'], {});

  expect(await home.run('channel', 'remove', 'telegram')).toContain('claw secret remove BOT');
  expect(channels()).toEqual({
    'telegram-work': { tokenEnv: 'TELEGRAM_BOT_TOKEN_WORK', apiRoot: telegram.url, agent: 'ops' },
  });
  expect((await home.try('channel', 'remove', 'telegram')).stderr).toContain('You have telegram-work');
});

terminalTest('the guide is shown, and the token is asked for, hidden, until it works', async () => {
  const { home, telegram, command } = await setUp();
  const terminal = inTerminal(home, command);
  await terminal.answer('Paste the token from @BotFather', '1:not-the-token');
  await terminal.answer('Try again?');
  await terminal.answer('Paste the token from @BotFather', telegram.token);
  await terminal.shows('[exit 0]');
  expect(terminal.screen()).toMatch(/\/newbot[^]*claw gateway start[^]*claw pair approve/);
  expect(terminal.screen()).not.toContain(telegram.token);
  expect(home.read('secrets.env')).toContain(telegram.token);
});

terminalTest("a third party's required settings are flags, or else questions", async () => {
  const { home, channels } = await setUp();
  const properties = { port: { type: 'integer', description: 'The port' }, passwordEnv: { type: 'string' } };
  const settings = { type: 'object', properties, required: ['port', 'passwordEnv'] };
  const manifest = { contributes: { channels: { irc: { description: 'IRC', settings } } } };
  await home.install('irc', manifest, "export default (ctx) => ctx.add('channels', 'irc', { connect() {} })");
  expect((await home.try('channel', 'add', 'irc')).stderr).toContain('--port is missing');

  const terminal = inTerminal(home, ['channel', 'add', 'irc']);
  await terminal.answer('The port', 'many');
  await terminal.shows('must be integer');
  terminal.press('C-u', '6667', 'Enter');
  await terminal.answer('Paste the value of IRC_PASSWORD', 'open sesame');
  await terminal.shows('[exit 0]');
  expect(channels()).toEqual({ irc: { port: 6667, passwordEnv: 'IRC_PASSWORD' } });
});
