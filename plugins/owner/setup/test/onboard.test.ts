import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startAnthropic } from '../../../../test/fakes/anthropic.ts';
import { startOpenAI } from '../../../../test/fakes/openai.ts';
import { Home } from '../../../../test/support/home.ts';
import { inTerminal, terminalTest } from '../../../../test/support/terminal.ts';

const KEY = 'sk-the-right-key';

async function setUp(options = {}, config = {}, start = startOpenAI) {
  const model = await start(options);
  onTestFinished(model.close);
  const home = new Home(config);
  const onboard = (flags, env = {}) => home.start(['onboard', '--yes', ...flags], { env }).done;
  return { home, model, onboard, config: () => parse(home.read('config.yaml')) };
}

describe('by flags', () => {
  test('a model and its key are saved, and work once the environment has gone', async () => {
    const { home, model, onboard, config } = await setUp({ apiKey: KEY });
    const flags = [
      '--base-url',
      `${model.url}/chat/completions`,
      '--model',
      'org/m',
      '--api-key-env',
      'MY_KEY',
    ];
    const { code, stdout, stderr } = await onboard(flags, { MY_KEY: KEY, TZ: 'Asia/Tokyo' });

    expect(code, stderr).toBe(0);
    expect(stdout).toContain('Copied MY_KEY from the environment');
    expect(stdout + stderr + home.read('config.yaml')).not.toContain(KEY);
    expect(model.requests).toHaveLength(1);
    expect(config()).toMatchObject({
      model: 'custom/org/m',
      timeZone: 'Asia/Tokyo',
      providers: { custom: { baseUrl: model.url, apiKeyEnv: 'MY_KEY' } },
    });
    expect(readdirSync(home.workspace)).toContain('SOUL.md');
    expect(await home.run('ask', 'hi')).toBe('ok');
  });

  test("a preset's key is found in the environment, and its only model is taken", async () => {
    const { model, onboard, config } = await setUp({ apiKey: KEY, models: ['only'] });
    await onboard(['--provider', 'deepseek', '--base-url', model.url, '--time-zone', 'europe/paris'], {
      DEEPSEEK_API_KEY: KEY,
    });
    expect(config()).toMatchObject({ model: 'deepseek/only', timeZone: 'Europe/Paris' });
  });

  test.for([
    ['anthropic', startAnthropic, '/v1/messages'],
    ['responses', startOpenAI, '/responses'],
  ] as const)('%s is set up from the address of its route', async ([provider, start, route]) => {
    const { model, onboard, config } = await setUp({ apiKey: KEY, models: ['only'] }, {}, start);
    const flags = ['--provider', provider, '--base-url', model.url + route, '--api-key-env', 'MY_KEY'];
    const { code, stderr } = await onboard(flags, { MY_KEY: KEY });
    expect([code, config().model], stderr).toEqual([0, `${provider}/only`]);
  });

  test("a hosted service's address selects its preset", async () => {
    const { onboard } = await setUp();
    // With no key, it fails before any request.
    const { stderr } = await onboard([
      '--base-url',
      'https://api.anthropic.com/v1',
      '--model',
      'm',
      '--api-key-env',
      'UNSET',
    ]);
    expect(stderr).toContain('anthropic/m failed. UNSET is not set');
  });

  test.for([
    ['a wrong key', ['--model', 'a', '--api-key-env', 'WRONG'], 'key was refused'],
    ['a missing key', ['--model', 'a', '--api-key-env', 'UNSET'], 'UNSET is not set'],
    ['no key', ['--model', 'a'], '--api-key-env'],
    ['an unknown model', ['--model', 'c', '--api-key-env', 'OPENAI_API_KEY'], 'does not exist'],
    ['no model', ['--api-key-env', 'OPENAI_API_KEY'], 'It offers a, b'],
    ['a bad time zone', ['--model', 'a', '--time-zone', 'Mars'], 'not a time zone'],
    ['a bad provider', ['--model', 'a', '--provider', 'olama'], 'nearest is ollama'],
  ])('%s is named, and nothing is written', async ([, flags, words]) => {
    const { home, model, onboard } = await setUp({ apiKey: KEY, models: ['a', 'b'] });
    const before = home.read('config.yaml');
    const env = { OPENAI_API_KEY: KEY, WRONG: 'sk-the-wrong-key' };
    const { code, stderr } = await onboard(['--base-url', model.url].concat(flags), env);
    expect([code, stderr]).toEqual([1, expect.stringContaining(words)]);
    expect([readdirSync(home.dir), home.read('config.yaml')]).toEqual([['config.yaml'], before]);
  });

  test('a second run overwrites no file, key or provider, and sends the old key nowhere new', async () => {
    const old = await setUp();
    const providers = { custom: { baseUrl: old.model.url, apiKeyEnv: 'MY_KEY' } };
    const { home, model, onboard, config } = await setUp(
      {},
      { model: 'custom/old', timeZone: 'Asia/Kolkata', providers },
    );
    home.write('agents/main/SOUL.md', 'Mine.');
    home.write('secrets.env', `MY_KEY=${KEY}\n`);

    await onboard(['--base-url', model.url, '--model', 'new']);
    expect(model.headers[0].authorization).toBeUndefined();
    expect(config()).toMatchObject({ model: 'custom-2/new', timeZone: 'Asia/Kolkata', providers });

    const { stderr } = await onboard(['--model', 'custom/other'], { MY_KEY: 'sk-another-key' });
    expect(stderr).toContain('another value of MY_KEY, which was kept');
    expect(config().model).toBe('custom/other');
    expect([home.read('agents/main/SOUL.md'), home.read('secrets.env')]).toEqual([
      'Mine.',
      `MY_KEY=${KEY}\n`,
    ]);
  });

  test('with no model, the agent is still made, and every check is shown with its fix', async () => {
    const { home, onboard } = await setUp();
    const code = `export default (ctx) => {
      ctx.add('checks', 'disk', async () => [{ problem: 'The disk is full.', fix: 'Empty it.' }]);
      ctx.add('checks', 'broken', async () => { throw new Error('Oops.'); });
    }`;
    await home.install('checker', { contributes: { checks: { disk: {}, broken: {} } } }, code);
    const result = await onboard([]);
    expect(result.code).toBe(0);
    for (const words of [
      'The disk is full.\nEmpty it.',
      'broken check could not run: Oops.',
      'No model is set up',
    ]) {
      expect(result.stderr).toContain(words);
    }
    expect(existsSync(home.workspace)).toBe(true);
  });

  test("Ollama's small context is pointed out, with its fix", async () => {
    const { model, onboard } = await setUp({ dialect: 'ollama' });
    const { stderr } = await onboard(['--base-url', model.url, '--model', 'qwen3']);
    expect(stderr).toMatch(/only 4096 tokens[^]*OLLAMA_CONTEXT_LENGTH=32768/);
  });
});

describe('the wizard', () => {
  const CUSTOM = ['Up', 'Up'];

  terminalTest('takes a hidden key, and lets a wrong one be corrected', async () => {
    const { home, model, config } = await setUp({ apiKey: KEY, models: ['a', 'b'] });
    const terminal = inTerminal(home, ['onboard']);
    await terminal.answer('Where does your model run?', ...CUSTOM);
    await terminal.answer("The server's address", model.url);
    await terminal.answer('Its API key', 'sk-the-wrong-key');
    await terminal.answer("The model's id", 'b');
    await terminal.answer('What now?', 'Down');
    expect(terminal.screen()).toContain('key was refused');
    expect(readdirSync(home.dir)).toEqual(['config.yaml']);

    await terminal.answer('Where does your model run?', ...CUSTOM);
    await terminal.answer("The server's address", model.url);
    await terminal.answer('Its API key', KEY);
    await terminal.answer('Which model?', 'Down');
    await terminal.answer('Your time zone', 'C-u', 'Europe/Oslo');
    await terminal.shows('[exit 0]');
    expect(terminal.screen()).not.toContain('sk-the');
    expect(config()).toMatchObject({ model: 'custom/b', timeZone: 'Europe/Oslo' });
    expect(await home.run('ask', 'hi')).toBe('ok');
  });

  terminalTest("makes a roomier copy of Ollama's model", async () => {
    const { home, model, config } = await setUp({ dialect: 'ollama', models: ['qwen3:8b'] });
    const terminal = inTerminal(home, ['onboard', '--provider', 'ollama', '--base-url', model.url]);
    await terminal.answer('Which model?');
    await terminal.answer('Use a copy');
    await terminal.answer('Your time zone');
    await terminal.shows('[exit 0]');
    expect(config().model).toBe('ollama/qwen3:8b-32k');
    expect(terminal.screen()).not.toContain('OLLAMA_CONTEXT_LENGTH');
  });

  terminalTest('fails, having written nothing, on Ctrl-C while the model is silent', async () => {
    const { home, model } = await setUp();
    model.always(() => new Promise(() => {}));
    const terminal = inTerminal(home, [
      'onboard',
      '--provider',
      'vllm',
      '--base-url',
      model.url,
      '--model',
      'm',
    ]);
    await expect.poll(() => model.requests).toHaveLength(1);
    terminal.press('C-c');
    await terminal.shows('[exit 130]');
    expect(readdirSync(home.dir)).toEqual(['config.yaml']);
  });

  terminalTest('offers the key in the environment, and goes on without a model that fails', async () => {
    const { home, model, config } = await setUp();
    model.always({ status: 503, error: 'Overloaded.' });
    const flags = ['--provider', 'openai', '--base-url', model.url, '--model', 'm'];
    const terminal = inTerminal(home, ['onboard', ...flags], { OPENAI_API_KEY: KEY });
    await terminal.answer('Use the key in OPENAI_API_KEY?');
    await terminal.answer('What now?', 'Up');
    await terminal.answer('Your time zone');
    await terminal.shows('[exit 0]');
    expect(Object.keys(config())).toEqual(['version', 'gateway', 'timeZone']);
    expect(existsSync(join(home.dir, 'secrets.env'))).toBe(false);
  });
});
