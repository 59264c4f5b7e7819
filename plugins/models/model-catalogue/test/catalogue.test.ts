import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startAnthropic } from '../../../../test/fakes/anthropic.ts';
import { startOpenAI } from '../../../../test/fakes/openai.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';

/** A home whose model is served by a fake, under the provider that `model` names. */
async function homeWith(model, options = {}, settings = {}) {
  const [provider] = model.split('/');
  const server = await (provider === 'anthropic' ? startAnthropic : startOpenAI)(options);
  onTestFinished(server.close);
  const providers = { [provider]: { baseUrl: server.url, apiKeyEnv: 'KEY', ...settings } };
  const home = new InProcessHome({ model, providers, maxContextTokens: 2_000_000 });
  home.write('secrets.env', 'KEY=sk-test-0123456789\n');
  await home.run('ask', 'hi');
  return home;
}

const cacheFile = (home) => globSync(join(home.dir, '**/entries.json'))[0];

test('a hosted model has its price and its window with nothing set up', async () => {
  const home = await homeWith('openai/gpt-4.1-2025-04-14');
  const [{ input, output, cost }] = await home.json('usage');
  expect(cost).toBeCloseTo((input * 2 + output * 8) / 1e6, 9);
  expect(await home.run('ask', '/usage')).toContain(`0% cache hits. Cost: $${cost.toFixed(4)}.`);
  expect(await home.run('ask', '/context')).toMatch(/of 1,0\d\d,\d+ tokens/);
});

test("the owner's price and window win", async () => {
  const home = await homeWith('openai/gpt-4.1', {}, { contextWindow: 50_000 });
  const [before] = await home.json('usage');
  home.configure({ prices: [{ model: 'openai/gpt-4.1', input: 0, output: 1e6 }] });
  await home.run('ask', 'again');
  const [after] = await home.json('usage');
  expect(after.cost).toBeCloseTo(before.cost + after.output - before.output, 9);
  expect(await home.run('ask', '/context')).toContain('of 50,000 tokens');
});

test('a window that the server tells wins', async () => {
  const model = 'openai/gpt-4.1';
  const home = await homeWith(`openrouter/${model}`, {
    dialect: 'openrouter',
    models: [model],
    window: 60_000,
  });
  expect(await home.run('ask', '/context')).toContain('of 60,000 tokens');
});

test.for([
  ['5m', 3.75],
  ['1h', 6],
] as const)('what is written to a cache of %s has its own price', async ([cacheTtl, rate]) => {
  const home = await homeWith('anthropic/claude-sonnet-4-5', {}, { cacheTtl });
  const [{ usage }] = await home.json('receipts');
  const [{ cost }] = await home.json('usage');
  expect(usage.written).toBeGreaterThan(0);
  expect(cost).toBeCloseTo(
    ((usage.input - usage.written) * 3 + usage.written * rate + usage.output * 15) / 1e6,
    9,
  );
  await home.run('ask', 'again');
  expect(await home.run('ask', '/usage')).toMatch(/Last turn: .* 9\d% cache hits/);
  expect(await home.run('usage')).toMatch(/with 4\d% of the input read from the cache/);
});

test.for([
  ['llamacpp/gpt-4.1', 0],
  ['ollama/qwen3', 0],
  ['ollama/gpt-oss:120b-cloud', null],
  ['custom/gpt-4.1', null],
] as const)('%s costs %s, and the catalogue is not read for it', async ([model, cost]) => {
  const home = await homeWith(model);
  expect(await home.json('usage')).toMatchObject([{ cost }]);
  expect(await home.run('ask', '/context')).toContain('of 128,000 tokens');
  expect(cacheFile(home)).toBeUndefined();
});

test('a service is known by its address, for calls that were made before', async () => {
  const home = await homeWith('custom/llama-3.3-70b-versatile');
  home.configure({ providers: { custom: { baseUrl: 'https://api.groq.com/openai/v1' } } });
  expect((await home.json('usage'))[0].cost).toBeGreaterThan(0);
});

test('an entry is kept for later commands, unless it is damaged or of another edition', async () => {
  const home = await homeWith('openai/gpt-4.1');
  const file = cacheFile(home);
  const changed = readFileSync(file, 'utf8').replace(/"context_window":\d+/, '"context_window":77000');
  writeFileSync(file, changed);
  expect(await home.run('ask', '/context')).toContain('of 77,000 tokens');
  for (const text of [changed.replace(/"edition":"[^"]+"/, '"edition":"0"'), changed.slice(0, 20)]) {
    writeFileSync(file, text);
    expect(await home.run('ask', '/context')).toMatch(/of 1,0\d\d,\d+ tokens/);
  }
});
