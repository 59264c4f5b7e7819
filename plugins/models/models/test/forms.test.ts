import type { Message, ToolSpec } from '@claw/core';
import { repair } from '@claw/core/lib/engine';
import { tempDir, testKernel } from '@claw/core/testing';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { startAnthropic } from '../../../../test/fakes/anthropic.ts';
import { startOpenAI } from '../../../../test/fakes/openai.ts';
import { quickHomeWithModel } from '../../../../test/support/in-process.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';
import { image, readTool, user } from '../../../../test/support/provider.ts';

const tooLong = { status: 400, error: '上下文过长' };
const DIALECTS = ['deepseek', 'gemini', 'gemma', 'groq', 'llamacpp', 'mistral', 'moonshot', 'vllm'] as const;
const NAMES = ['anthropic', 'responses', 'custom', ...DIALECTS.map((dialect) => `custom-${dialect}`)];

async function everyServer() {
  const started = await Promise.all([
    startAnthropic({ window: 4000 }),
    startOpenAI({ window: 4000 }),
    startOpenAI({ window: 4000, vision: false }),
    ...DIALECTS.map((dialect) => startOpenAI({ dialect, window: 4000, tooLong })),
  ]);
  for (const server of started) onTestFinished(server.close);
  const servers = Object.fromEntries(NAMES.map((name, index) => [name, started[index]]));
  const providers = Object.fromEntries(NAMES.map((name) => [name, { baseUrl: servers[name].url }]));
  const plugins = ['models', 'model-openai', 'model-anthropic'].map((id) => bundledPlugin(id));
  const secrets = { ANTHROPIC_API_KEY: 'sk-ant-0123456789' };
  const models = await testKernel(plugins, { home: tempDir(), config: { providers }, secrets }).kernel.find(
    'models',
  );
  const ask = (model: string, history: Message[], tools: ToolSpec[] = [readTool]) =>
    models.complete([model], {
      system: 'Be brief.',
      messages: repair(history),
      tools,
      signal: new AbortController().signal,
    });
  return { servers, ask };
}

const text = fc.constantFrom('', ' ', 'Hello', '天气很好', 'half \ud83d', 'word '.repeat(1200));
const argument = fc.constantFrom<object>(
  { type: 'string' },
  { enum: [1, 2, 3, 4] },
  { const: true },
  { type: ['string', 'null'] },
  { anyOf: [{ type: 'null' }, { type: 'array' }] },
  { type: 'object', properties: { deep: {} } },
);
const step = fc.record({
  provider: fc.constantFrom(...NAMES),
  said: fc.option(text),
  answer: text,
  calls: fc.array(fc.constantFrom('{"path":"a"}', '{"path":', '[]'), { maxLength: 3 }),
  result: fc.option(fc.record({ text, failed: fc.boolean() })),
  hasImages: fc.boolean(),
  argument,
});

test('no history of calls, images, failures and changes of provider leaves a conversation without an answer', async () => {
  const { servers, ask } = await everyServer();
  const photo = image('photo.png');
  let run = 0;

  const property = fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 7 }), async (steps) => {
    let history: Message[] = [user('hi')];
    // A model of its own, so that no run gains from what another has learned.
    const id = `model-${run++}`;
    for (const { provider, said, answer, calls, result, hasImages, argument } of steps) {
      const images = hasImages ? [photo] : [];
      if (said !== null) history.push(user(said, { images }));
      if (repair(history).at(-1).role === 'assistant') history.push(user('Go on.'));
      const parameters = { type: 'object', properties: { argument } };
      const tools = [readTool, { name: 'odd', description: 'Is odd', parameters }];
      servers[provider].always({
        reasoning: 'Let me think.',
        text: calls.length > 0 ? answer : `${answer} Done.`,
        calls: calls.map((args): [string, string] => ['read', args]),
      });

      const reply = await ask(`${provider}/${id}`, history, tools).catch((error) => {
        expect(error).toMatchObject({ kind: 'overflow' });
        expect(JSON.stringify(history).length, error.message).toBeGreaterThan(10_000);
        history = [user('A summary.')];
        return ask(`${provider}/${id}`, history, tools);
      });
      history.push(reply);
      for (const call of result ? reply.calls : [])
        history.push({ role: 'tool', callId: call.id, ...result, images });
    }
  });
  await fc.assert(property, { seed: 20_270_103, numRuns: 60, endOnFailure: true });
});

test('the form that helped is remembered for that model, and calls stay calls', async () => {
  const { servers, ask } = await everyServer();
  const call = { id: 'toolu_01AbCdEfGh', name: 'read', arguments: '{}' };
  const history: Message[] = [
    user('hi'),
    { role: 'assistant', text: '', calls: [call], model: 'anthropic/m' },
    { role: 'tool', callId: call.id, text: 'done' },
  ];
  const { requests } = servers['custom-mistral'];
  await ask('custom-mistral/m', history);
  requests.length = 0;
  await ask('custom-mistral/m', history);
  expect(requests).toMatchObject([{ messages: [{}, {}, { content: null }, { role: 'tool' }] }]);
});

test('a refusal of what was said is not put in other forms', async () => {
  const { servers, ask } = await everyServer();
  servers.custom.always({ status: 400, error: { message: 'Filtered.', code: 'content_filter' } });
  await expect(ask('custom/m', [user('word '.repeat(1200))])).rejects.toMatchObject({ kind: 'refused' });
  expect(servers.custom.requests).toHaveLength(1);
});

test('a conversation that is too long, in words that claw does not know, is summarised and goes on', async () => {
  const { home, model } = await quickHomeWithModel({}, { window: 12_000, tooLong });
  model.always(({ tools }) => (tools ? 'ok' : '## Summary\nThey chatted.'));
  for (let turn = 0; turn < 8; turn++) expect(await home.run('ask', 'word '.repeat(1600))).toBe('ok');
  expect(JSON.stringify(model.requests.at(-1))).toContain('They chatted.');
});
