import { expect, onTestFinished, test } from 'vitest';
import { startAnthropic } from '../../../../test/fakes/anthropic.ts';
import { startOpenAI } from '../../../../test/fakes/openai.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';

const look = { reasoning: 'Hmm.', calls: [['read', { path: 'SOUL.md' }]] };
const down = { status: 401 };

async function setUp(config, options = {}) {
  const servers = {
    anthropic: await startAnthropic(options),
    openai: await startOpenAI(),
    gemini: await startOpenAI({ dialect: 'gemini' }),
  };
  for (const server of Object.values(servers)) onTestFinished(server.close);
  const providers = Object.fromEntries(
    Object.entries(servers).map(([name, { url }]) => [name, { baseUrl: url, apiKeyEnv: 'KEY' }]),
  );
  const home = new InProcessHome({ model: 'anthropic/m', providers, ...config });
  home.write('secrets.env', 'KEY=sk-test-0123456789\n');
  return { home, ...servers };
}

test.for(['adaptive', 'budget'])(
  'one tool loop passes through all three APIs, and each later takes up the whole (%s thinking)',
  async (thinks) => {
    const config = { model: 'gemini/m', fallbacks: ['openai/m', 'anthropic/m'], thinking: 'high' };
    const { home, anthropic, openai, gemini } = await setUp(config, { thinks });
    gemini.script(look, down);
    openai.script(look, down);
    anthropic.script(look, { reasoning: 'So.', text: 'Done.' });
    expect(await home.run('ask', 'Read it')).toBe('Done.');

    for (const [name, server] of Object.entries({ openai, gemini, anthropic })) {
      await home.run('ask', `/model ${name}/m`);
      server.script(look, `From ${name}.`);
      expect(await home.run('ask', 'Again')).toBe(`From ${name}.`);
    }
    expect(anthropic.requests.at(-1).thinking.type).toBe(thinks === 'budget' ? 'enabled' : 'adaptive');
  },
);

test("/think overrides the agent's level in one conversation, until it is set back", async () => {
  const { home, anthropic } = await setUp({ thinking: 'high', agents: { main: { thinking: 'low' } } });
  const effort = async () => (await home.run('ask', 'hi'), anthropic.requests.at(-1).output_config.effort);
  expect(await effort()).toBe('low');
  expect(await home.run('ask', '/think MAX')).toContain('max');
  const wrong = await home.try('ask', '/think hard');
  expect([wrong.code, wrong.stdout + wrong.stderr]).toEqual([1, expect.stringContaining('off, low, medium')]);
  expect(await effort()).toBe('max');
  expect(await home.run('ask', '/think default')).toContain('low');
  expect(await effort()).toBe('low');
});

test("the agent's second turn reads its first from the cache, and /usage says so", async () => {
  const { home, anthropic } = await setUp({});
  const lastTurn = async () => {
    const usage = (await home.run('ask', '/usage')).replaceAll(',', '');
    return /(\d+) tokens in \((\d+) cached (\d+) written/.exec(usage).slice(1).map(Number);
  };
  anthropic.always({ reasoning: 'Hmm.', text: 'Hello.' });
  await home.run('ask', 'one');
  const [first] = await lastTurn();
  await home.run('ask', 'two');
  const [second, cached, written] = await lastTurn();
  expect([cached, written]).toEqual([first, second - first]);
  expect(anthropic.requests).toHaveLength(2);
});
