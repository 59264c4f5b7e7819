import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { chunk } from '../../../../test/fakes/openai-answers.ts';
import { connect, round } from './support.ts';

const stop = chunk({}, 'stop');
const inPieces = (...pieces) => ({ chunks: [...pieces.map((content) => chunk({ content })), stop] });
const callsIn = (deltas) => ({ chunks: [...deltas.map((delta) => chunk({ tool_calls: [delta] })), stop] });
const made = ({ calls }) => calls.map((call) => [call.name, JSON.parse(call.arguments)]);
const both = [
  ['read', { path: 'a' }],
  ['read', { path: 'b' }],
];

test('an answer is streamed, and comes back whole with its author and usage', async () => {
  const { server, ask, streamed } = await connect();
  server.script('Hello there');
  const answer = await ask();
  expect(answer).toEqual({
    role: 'assistant',
    text: 'Hello there',
    calls: [],
    model: 'custom/test-model',
    usage: { input: expect.any(Number), cached: 0, output: expect.any(Number) },
  });
  expect(streamed).toEqual(['Hello', ' there']);
});

test('a server that answers in one piece is understood', async () => {
  const { server, ask } = await connect();
  server.script((request) => {
    request.stream = false;
    return { text: 'Looking.', calls: both };
  });
  const answer = await ask();
  expect([answer.text, made(answer)]).toEqual(['Looking.', both]);
});

describe('tool calls', () => {
  test.for([undefined, 'ollama', 'gemini'])('stay apart and keep their text (%s)', async (dialect) => {
    const { server, ask } = await connect('custom', { dialect });
    server.script({ text: 'Looking.', calls: both });
    const answer = await ask();
    expect([answer.text, made(answer)]).toEqual(['Looking.', both]);
    expect((await ask(round(answer))).text).toBe('ok');
  });

  const call = (args, more = {}) => ({ function: { name: 'read', arguments: args }, ...more });
  const piece = (args, more = {}) => ({ function: { arguments: args }, ...more });
  test.for([
    ['one index and no ids', [call('{"path":"a"}', { index: 0 }), call('{"path":"b"}', { index: 0 })]],
    [
      'one id for all',
      [call('{"path":"a"}', { id: 'x', index: 0 }), call('{"path":"b"}', { id: 'x', index: 1 })],
    ],
    ['objects for arguments', [call({ path: 'a' }), call({ path: 'b' })]],
    [
      'interleaved pieces',
      [
        call('{"path":', { index: 0, id: 'x' }),
        call('{"path":', { index: 1, id: 'y' }),
        piece('"a"}', { index: 0 }),
        piece('"b"}', { index: 1 }),
      ],
    ],
    [
      'the name and id on every piece',
      [
        call('{"path":', { id: 'x' }),
        call('"a"}', { id: 'x' }),
        call('', { id: 'x' }),
        call('{"path":"b"}', { id: 'y' }),
      ],
    ],
  ])('are put together from %s', async ([, deltas]) => {
    const { server, ask } = await connect();
    server.script(callsIn(deltas));
    const answer = await ask();
    expect(made(answer)).toEqual(both);
    expect(new Set(answer.calls.map(({ id }) => id).filter(Boolean)).size).toBe(2);
  });

  test('keep broken arguments as written, and do not fail later requests', async () => {
    const { server, ask } = await connect('vllm', { dialect: 'vllm' });
    server.script([['functions.read', '{"path": "a']]);
    const answer = await ask();
    expect(answer.calls).toMatchObject([{ name: 'functions.read', arguments: '{"path": "a' }]);
    expect((await ask(round(answer))).text).toBe('ok');
  });

  test('are not run when the output limit cut them short', async () => {
    const { server, ask } = await connect();
    server.script({ calls: both, finish: 'length' });
    await expect(ask()).rejects.toMatchObject({ kind: 'refused', message: expect.stringContaining('limit') });
  });
});

describe('calls written as text', () => {
  const written = (name, args) => `<tool_call>\n${JSON.stringify({ name, arguments: args })}\n</tool_call>`;

  test('are recovered, and never shown', async () => {
    const { server, ask, streamed } = await connect();
    server.script(inPieces(...`Looking.\n${written(...both[0])}\n${written(...both[1])}`.split('')));
    const answer = await ask();
    expect([answer.text, streamed.join('').trim(), made(answer)]).toEqual(['Looking.', 'Looking.', both]);
  });

  test("are recovered from Qwen's markup, typed by the schema", async () => {
    const { server, ask } = await connect();
    server.script(
      '<tool_call>\n<function=read>\n<parameter=path>\n12\n</parameter>\n<parameter=limit>\n5\n</parameter>\n</function>\n</tool_call>',
    );
    expect(made(await ask())).toEqual([['read', { path: '12', limit: 5 }]]);
  });

  test('run once when the server parsed them too', async () => {
    const { server, ask } = await connect();
    server.script({ text: written(...both[0]), calls: [both[0]] });
    expect(made(await ask())).toEqual([both[0]]);
  });

  test.for([
    ['an unknown tool', written('launch', {})],
    ['a code block', `Like so:\n\`\`\`\n${written(...both[0])}\n\`\`\``],
    ['bare JSON', JSON.stringify({ name: 'read', arguments: { path: 'a' } })],
  ])('stay text with %s', async ([, text]) => {
    const { server, ask } = await connect();
    server.script(text);
    expect(await ask()).toMatchObject({ text, calls: [] });
  });
});

describe('think tags', () => {
  const cases = [
    ['<think>\nplan `x\n</think>\n\nAnswer', 'Answer'],
    ['One <thinking>plan</thinking>two', 'One two'],
    ['Write `<think>` and `</think>` so', 'Write `<think>` and `</think>` so'],
    ['````\n```\n<think>a</think>\n````\n<think>b</think>c', '````\n```\n<think>a</think>\n````\nc'],
    ['The <think> tag opens it', 'The <think> tag opens it'],
    ['The </think> tag ends it', 'The </think> tag ends it'],
    ['1 < 2 and a <thin', '1 < 2 and a <thin'],
  ];

  test('are filtered the same wherever the stream is cut', async () => {
    const { server, ask, streamed } = await connect();
    const cuts = fc.uniqueArray(fc.nat(50), { maxLength: 12 });
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...cases), cuts, async ([text, shown], at) => {
        const ends = [0, ...at.toSorted((a, b) => a - b), text.length];
        server.script(inPieces(...ends.slice(1).map((end, index) => text.slice(ends[index], end))));
        expect((await ask()).text).toBe(shown);
        expect(streamed.splice(0).join('')).toBe(shown);
      }),
      { seed: 43, numRuns: 120 },
    );
  });

  test('are taken out when the chat template opened them', async () => {
    const { server, ask } = await connect();
    server.script('The user greets me.\n</think>\n\nHello');
    expect((await ask()).text).toBe('Hello');
  });

  test.for(['<think>never closed', '<think>plan</think>\n', ''])(
    'leave an error and not silence: %j',
    async (text) => {
      const { server, ask, streamed } = await connect();
      server.script(text);
      await expect(ask()).rejects.toMatchObject({ kind: 'busy', message: 'The model gave an empty answer.' });
      expect(streamed).toEqual([]);
    },
  );
});

test.each([
  ['only [DONE]', chunk({ content: 'Whole' }), 'done'],
  ['nothing, and never speaks of a finish', { choices: [{ delta: { content: 'Whole' } }] }, 'silently'],
] as const)('an answer is whole from a server that ends it with %s', async (_, only, end) => {
  const { server, ask } = await connect();
  server.script({ chunks: [only], end });
  expect((await ask()).text).toBe('Whole');
});

test('an answer that hits the output limit says so', async () => {
  const { server, ask } = await connect();
  server.script({ text: 'Once upon', finish: 'length' });
  expect((await ask()).text).toMatch(/^Once upon\n\n\[The answer is cut short/);
});

test("a model's refusal is its answer", async () => {
  const { server, ask } = await connect();
  server.script({ chunks: [chunk({ refusal: 'I cannot help.' }), stop] });
  expect((await ask()).text).toBe('I cannot help.');
});
