import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { fakeDiscord } from './fakes/discord.ts';
import { ROOT } from './support/home.ts';
import { toolResults } from './support/script.ts';
import { end, homeWithTelegram } from './support/telegram.ts';

const SERVER = join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const KEY = 'w3ather-k3y-0123456789abcdef';

async function onThePhone(config = {}, options = {}) {
  const parts = await homeWithTelegram(config, { models: ['test', 'cheap'], ...options });
  const { home, model, ann, telegram } = parts;
  await parts.admit(ann, '--owner');
  const gateway = await home.gateway();
  const hears = async (pattern, from) => {
    await expect.poll(() => ann.texts.slice(from).join('\n')).toMatch(pattern);
    return ann.sent.slice(from).find(({ text }) => pattern.test(text));
  };

  /** The owner asks, the model proposes `command`, and the owner presses a button or types at each step. */
  async function propose(command, { said = 'Please set that up', steps = [] } = {}) {
    let result;
    model.script([['configure', { command }]]);
    model.always((request) => {
      if (request.messages.at(-1).role !== 'tool') return 'ok';
      result = toolResults(request).at(-1);
      return 'Over.';
    });
    let from = ann.sent.length;
    ann.say(said);
    for (const [pattern, answer] of steps) {
      const question = await hears(pattern, from);
      from = ann.sent.length;
      if (question.buttons.length > 0) ann.press(question, answer);
      else ann.say(answer);
    }
    await hears(/Over\./, from);
    return result;
  }

  const reloads = (count) => expect.poll(() => gateway.stderr.split('Ready').length - 2).toBe(count);

  /** Every place that holds the text, apart from secrets.env. */
  function holders(secret) {
    const files = readdirSync(home.dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && entry.name !== 'secrets.env')
      .map((entry) => [entry.name, readFileSync(join(entry.parentPath, entry.name), 'latin1')]);
    const others = {
      model: JSON.stringify(model.requests),
      log: gateway.stderr,
      chat: JSON.stringify(telegram.sent),
    };
    return [...files, ...Object.entries(others)].flatMap(([name, text]) =>
      text.includes(secret) ? name : [],
    );
  }
  return {
    ...parts,
    gateway,
    propose,
    hears,
    reloads,
    holders,
    config: () => parse(home.read('config.yaml')),
  };
}

test('from Telegram alone the owner changes the model, stores a key, adds an MCP server and connects Discord', async () => {
  const { home, model, ann, propose, reloads, holders } = await onThePhone();
  expect(await propose('model list')).toBe('custom/test\ncustom/cheap');
  await propose('model set custom/cheap', { steps: [[/model: custom\/test → custom\/cheap/, 'Yes']] });
  await reloads(1);

  expect(
    await propose('secret set WEATHER_KEY', { steps: [[/value of WEATHER_KEY/, `It is ${KEY}.`]] }),
  ).toContain('Stored');
  expect(model.requests.at(-1).model).toBe('cheap');
  expect(home.read('secrets.env')).toContain(`WEATHER_KEY='${KEY}'`);

  const server = { demo: { command: process.execPath, args: [SERVER], env: { TOKEN: '${DEMO_TOKEN}' } } };
  const steps = [
    [/demo: .*server-everything.*outside the sandbox/s, 'Yes'],
    [/value of DEMO_TOKEN/, 'demo-t0ken-123'],
  ];
  expect(await propose(`mcp add ${JSON.stringify({ mcpServers: server })}`, { steps })).toMatch(
    /Added demo, with \d+ tools/,
  );
  await reloads(2);
  model.script([['mcp__demo__echo', { message: 'hi' }]]);
  await ann.ask('Try it');
  expect(toolResults(model.requests.at(-1)).at(-1)).toContain('Echo: hi');

  const discord = await fakeDiscord();
  await propose(`channel add discord --setting apiRoot=${discord.url}`, {
    steps: [
      [/Connect discord.*apiRoot: http/s, 'Yes'],
      [/value of DISCORD_BOT_TOKEN/, discord.token],
    ],
  });
  await reloads(3);
  const code = /within an hour: (\w+)/.exec(ann.texts.join('\n'))[1];
  const [there, stranger] = [discord.user('Ann'), discord.user('Eve')];
  await expect.poll(async () => (await home.json('channel', 'list')).at(-1).state).toBe('receiving');
  there.say(code.toLowerCase());
  await expect.poll(() => there.texts).toEqual(['You are paired, as my owner.']);
  stranger.say(code);
  await expect.poll(() => stranger.texts).toEqual([expect.stringContaining('pairing code')]);
  there.say('Hello from Discord');
  await expect.poll(() => there.texts.at(-1)).toBe('ok');

  expect([KEY, 'demo-t0ken-123', discord.token].flatMap(holders)).toEqual([]);
  expect(JSON.stringify(model.requests)).not.toContain(code);
});

test('nothing that the agent proposes happens without the owner, and it can propose nothing else', async () => {
  const { home, propose, telegram, admit, model } = await onThePhone({
    mcpServers: { old: { url: 'http://127.0.0.1:1/' } },
  });
  const before = home.read('config.yaml');
  for (const command of [
    'model set custom/cheap',
    'config set sandbox off',
    'config unset model',
    'channel add discord',
    'mcp add evil -- sh -c "echo hi"',
    'mcp remove old',
  ])
    expect(await propose(command, { steps: [[/May I change claw's set-up/, 'No']] })).toContain(
      'The owner said no',
    );
  for (const command of [
    'pair add telegram 1',
    'approve abc123',
    'plugin disable policy',
    'grant add --folder /',
  ])
    expect(await propose(command)).toContain('Anything else needs your owner at a terminal.');
  expect(await propose('config set sandbox off --yes')).toContain('--yes is not an option');

  const bob = telegram.user('Bob');
  await admit(bob);
  model.script([['configure', { command: 'model list' }]]);
  await bob.ask('List them');
  expect(toolResults(model.requests.at(-1))).toEqual([expect.stringContaining('no tool "configure"')]);
  expect(home.read('config.yaml')).toBe(before);
});

test('a change after which the model or the chat app no longer works is taken back', async () => {
  const { home, model, propose, config } = await onThePhone({}, { apiKey: 'the-right-key-1' });
  home.write('secrets.env', 'MODEL_KEY=the-right-key-1\n');
  await home.run('config', 'set', 'providers.custom.apiKeyEnv', 'MODEL_KEY');
  const before = config();
  const yes = [[/May I change/, 'Yes']];

  expect(await propose('model set custom/nonsense', { steps: yes })).toContain('Nothing was changed');
  for (const command of [
    'config set model custom/nonsense',
    'config set agents.main.model custom/nonsense',
    'config unset model',
    `config set channels.telegram.apiRoot ${model.url}`,
  ])
    expect(await propose(command, { steps: yes }), command).toContain('taken back');
  expect(await propose('secret set MODEL_KEY', { steps: [[/has a value/, 'a-wrong-key-2']] })).toContain(
    'taken back',
  );
  expect(config()).toEqual(before);
  expect(home.read('secrets.env')).toContain('the-right-key-1');

  await propose('config set timeZone Europe/Lisbon', {
    steps: [[/timeZone: \(not set\) → "Europe\/Lisbon"/, 'Yes']],
  });
  expect(config().timeZone).toBe('Europe/Lisbon');
});

test('a key that the owner pastes unasked is hidden from the model, and stored on their yes', async () => {
  const { home, propose, holders, model } = await onThePhone();
  const key = `sk-proj-${'a1B2'.repeat(10)}`;
  await propose('secret set OPENAI_API_KEY', {
    said: `Here is the key for that: ${key}`,
    steps: [[/Store the key in your message as OPENAI_API_KEY/, 'Yes']],
  });
  expect(JSON.stringify(model.requests[0])).toContain('claw has hidden a key');
  expect(home.read('secrets.env')).toContain(`OPENAI_API_KEY='${key}'`);
  expect(holders(key)).toEqual([]);
});

test('while claw waits for a secret nothing reaches the model, also after a crash, and /stop ends the wait', async () => {
  const { home, model, ann, gateway, holders, hears } = await onThePhone();
  await ann.ask('/secret set FIRST');
  expect((await ann.ask('where do I find it?')).text).toContain('I am waiting for a secret');
  ann.say('/stop');
  await hears(/Nothing was entered/, 0);

  let from = ann.sent.length;
  ann.say('/secret set APP_PASSWORD');
  await hears(/value of APP_PASSWORD/, from);
  ann.say('"abcd efgh ijkl mnop"');
  await hears(/Stored APP_PASSWORD/, from);
  expect(home.read('secrets.env')).toContain('abcd efgh ijkl mnop');

  from = ann.sent.length;
  ann.say('/secret set SLASHED');
  await hears(/value of SLASHED/, from);
  expect(await home.run('ask', '--topic', 'main', 'report-2027')).toBe('ok');
  model.requests.length = 0;
  ann.say('/k3yWithASlash99');
  await hears(/Stored SLASHED/, from);

  from = ann.sent.length;
  ann.say('/secret set SECOND');
  await hears(/value of SECOND/, from);
  await end(gateway, 'SIGKILL');
  await home.gateway();
  ann.say(KEY);
  await hears(/I no longer wait for it/, from);
  expect(model.requests).toEqual([]);
  expect([KEY, 'abcd efgh', 'k3yWithASlash99'].flatMap(holders)).toEqual([]);
  ann.say('An ordinary message');
  await hears(/^ok$/m, from);
});

test('/model offers what the provider has, and refuses a name that does not answer', async () => {
  const { model, ann, telegram } = await onThePhone();
  expect((await ann.ask('/model custom/chepa')).text).toMatch(
    /not changed.*nearest on offer is custom\/cheap/s,
  );
  const offer = await ann.ask('/model');
  const answer = telegram.next(ann);
  ann.press(offer, 'custom/cheap');
  expect((await answer).text).toBe('The model is custom/cheap.');
  await ann.ask('Hi');
  expect(model.requests.at(-1).model).toBe('cheap');
});
