import { describe, expect, test } from 'vitest';
import { chunk } from '../../../../test/fakes/openai-answers.ts';
import { quickHomeWithModel } from '../../../../test/support/in-process.ts';
import { connect, round } from './support.ts';

describe('a rate limit', () => {
  const retryInfo = { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '39s' };
  const gemini = [{ error: { code: 429, message: 'Quota exceeded.', details: [retryInfo] } }];
  const spent = {
    'x-ratelimit-remaining-tokens': '0',
    'x-ratelimit-reset-tokens': '1m3s',
    'x-ratelimit-remaining-requests': '9',
    'x-ratelimit-reset-requests': '6h',
  };

  test.each([
    [{ headers: { 'retry-after': '8' } }, 8000],
    [{ headers: spent }, 63_000],
    [{ body: gemini }, 39_000],
    [{ error: { message: 'Slow down.', retry_after: 12 } }, 12_000],
    [{ error: 'Limit 6000, Used 5000, Requested 2000. Please try again in 1m2.5s.' }, 62_500],
    [{ error: 'Please try again in 250ms.' }, 250],
    [{ error: 'Please retry after 20 seconds.' }, 20_000],
    [{ error: 'You may make 20 requests in 1 minute.' }, undefined],
  ])('has the wait that %j names', async (failure, retryAfterMs) => {
    const { server, ask } = await connect();
    server.script({ status: 429, ...failure });
    const error = await ask().catch((thrown) => thrown);
    expect(error).toMatchObject({ sign: 'rate-limit', retryAfterMs });
    expect(error.message).not.toContain('{');
  });

  test('is known inside a stream', async () => {
    const { server, ask } = await connect('responses');
    const error = { code: 'rate_limit_exceeded', message: 'Please try again in 3s.' };
    server.script({ chunks: [{ type: 'response.failed', response: { error } }] });
    await expect(ask()).rejects.toMatchObject({ sign: 'rate-limit', retryAfterMs: 3000 });
  });

  test('that one request exceeds by itself is an overflow', async () => {
    const { server, ask } = await connect();
    server.script({ status: 429, error: 'Too large on tokens per min (TPM): Limit 30000, Requested 45000.' });
    await expect(ask()).rejects.toMatchObject({ kind: 'overflow' });
  });
});

test.each(['mistral', 'groq', 'xai', 'moonshot', 'zai', 'minimax', 'azure'])(
  'the preset %s sends its own key, and the headers of its settings',
  async (preset) => {
    const { home, model } = await quickHomeWithModel({}, { apiKey: 'the-key-0123' });
    const headers = { 'X-Team': 'blue', 'X-Gateway': { valueEnv: 'GATE' } };
    home.configure({ model: `${preset}/m`, providers: { [preset]: { baseUrl: model.url, headers } } });
    home.env[`${preset === 'azure' ? 'AZURE_OPENAI' : preset.toUpperCase()}_API_KEY`] = 'the-key-0123';
    expect((await home.try('ask', 'hi')).stderr).toContain('claw secret set GATE');

    home.env.GATE = 'gate-0123456';
    expect(await home.run('ask', 'hi')).toBe('ok');
    expect(model.headers[0]).toMatchObject({ 'x-team': 'blue', 'x-gateway': 'gate-0123456' });
  },
);

test.each(['gemini', 'moonshot'] as const)('%s takes any enum at the first request', async (dialect) => {
  const { server, ask } = await connect('custom', { dialect });
  const properties = { level: { enum: [1, 2] }, mode: { const: 'fast' } };
  await ask(undefined, { tools: [{ name: 'set', description: 'Sets', parameters: { properties } }] });
  expect(server.requests[0].tools[0].function.parameters).toHaveProperty('properties', {
    level: { type: 'number', description: '(one of [1,2])' },
    mode: { type: 'string', enum: ['fast'] },
  });
});

test('reasoning that shows only in the total counts as output', async () => {
  const { server, ask } = await connect();
  const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 115 };
  server.script({ chunks: [{ ...chunk({ content: 'Hi' }, 'stop'), usage }] });
  expect((await ask()).usage).toMatchObject({ input: 10, output: 105 });
});

test("OpenRouter's aliases of Claude get cache marks", async () => {
  const model = '~anthropic/claude-sonnet-latest';
  const { server, ask } = await connect('openrouter', { dialect: 'openrouter' }, { model });
  await ask();
  expect(JSON.stringify(server.requests[0]).match(/cache_control/g)).toHaveLength(2);
});

test.each(['ollama', 'custom'])(
  "Ollama as %s gets its thinking back, and its Modelfile's sampling",
  async (kind) => {
    const modelfile = 'top_k                 20\ntemperature           0.6\ntop_p                 0.95';
    const { server, ask } = await connect(kind, { dialect: 'ollama', modelfile });
    server.script({ reasoning: 'I should read.', calls: [['read', {}]] });
    await ask(round(await ask()));
    expect(server.requests[1]).toMatchObject({ temperature: 0.6, top_p: 0.95 });
    expect(server.requests[1].messages[2].reasoning).toBe('I should read.');
  },
);
