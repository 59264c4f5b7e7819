import { type ModelDriver, modelContract } from '@claw/core/testing';
import { LLMock } from '@copilotkit/aimock';
import { describe, onTestFinished } from 'vitest';
import { startAnthropic } from '../../../../test/fakes/anthropic.ts';
import { chunk } from '../../../../test/fakes/openai-answers.ts';
import { startOpenAI } from '../../../../test/fakes/openai.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

const KEY = 'sk-test-0123456789';

/** Each provider with its plugin, its strict fake, and the start of an answer. */
const PROVIDERS = [
  ['custom', 'model-openai', startOpenAI, chunk({ content: 'It began' })],
  ['openai', 'model-openai', startOpenAI, { type: 'response.output_text.delta', delta: 'It began' }],
  [
    'anthropic',
    'model-anthropic',
    startAnthropic,
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'It began' } },
  ],
] as const;

function setUp(plugin: string, baseUrl: string) {
  return {
    plugins: [bundledPlugin(plugin)],
    settings: { baseUrl, apiKeyEnv: 'KEY' },
    secrets: { KEY },
    model: 'test-model',
  };
}

describe('against the strict fakes', () => {
  for (const [name, plugin, start, opening] of PROVIDERS) {
    modelContract(name, async () => {
      const server = await start({ apiKey: KEY });
      onTestFinished(server.close);
      return {
        ...setUp(plugin, server.url),
        answer: ({ cut, ...answer }) => server.script({ ...answer, finish: cut ? 'length' : undefined }),
        fail: (status, error) => server.script({ status, error }),
        breakOff: () => server.script({ chunks: [opening], end: 'silently' }),
        heard: () => JSON.stringify(server.requests.at(-1)),
      };
    });
  }
});

describe('against aimock', () => {
  for (const [name, plugin] of PROVIDERS) modelContract(name, () => aimock(plugin));
});

async function aimock(plugin: string): Promise<ModelDriver> {
  const mock = await LLMock.create({ port: 0, host: '127.0.0.1', chunkSize: 8 });
  onTestFinished(() => mock.stop());
  // It lists the models that its fixtures name.
  mock.on({ model: 'test-model', userMessage: 'never said' }, { content: 'Never.' });
  let queued = 0;
  // Its journal has every request, so its length tells which answer is next.
  const queue = (response, options = {}) => {
    const place = queued++;
    mock.addFixture({
      match: { predicate: () => mock.getRequests().length === place },
      response,
      ...options,
    });
  };
  return {
    ...setUp(plugin, `${mock.url}/v1`),
    answer: ({ text, calls, reasoning, cut }) =>
      queue({
        ...(text !== undefined && { content: text }),
        ...(calls && { toolCalls: calls.map(([name, args]) => ({ name, arguments: JSON.stringify(args) })) }),
        reasoning,
        usage: { input_tokens: 9, output_tokens: 3, prompt_tokens: 9, completion_tokens: 3 },
        finishReason: cut ? 'length' : undefined,
      }),
    fail: (status, message) => queue({ status, error: { message } }),
    breakOff: () =>
      queue({ content: 'It began, and would have gone on.' }, { truncateAfterChunks: 4, latency: 1 }),
    heard: () => JSON.stringify(mock.getLastRequest()!.body),
  };
}
