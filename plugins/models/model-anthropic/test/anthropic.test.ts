import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { REDACTED, startAnthropic } from '../../../../test/fakes/anthropic.ts';
import { connectTo, image, readTool, round, user } from '../../../../test/support/provider.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

const calls = [['read', { path: 'a' }]];
const high = { thinking: 'high' };
const types = ({ content }) => content.map(({ type }) => type);
const thoughtsIn = ({ messages }) =>
  messages.flatMap(types).filter((type) => type.endsWith('thinking')).length;

async function connect(options = {}, settings = {}) {
  const server = await startAnthropic(options);
  onTestFinished(server.close);
  const plugin = bundledPlugin('model-anthropic');
  const given = { settings: { apiKeyEnv: 'KEY', ...settings }, secrets: { KEY: 'sk-ant-test' } };
  return connectTo(plugin, 'anthropic', server, given);
}

describe('the cache', () => {
  /** Three turns of two rounds each. The second round has more blocks than the API looks back over. */
  async function converse(options, more) {
    const { server, ask } = await connect(options);
    const [messages, usages] = [[], []];
    for (const turn of ['one', 'two', 'three']) {
      messages.push(user(turn));
      server.script({ reasoning: 'Hmm.', calls }, Array(15).fill(calls[0]), 'Done.');
      for (let step = 0; step < 3; step++) {
        const answer = await ask(messages, { cacheKey: 'chat', ...more });
        messages.push(...round(answer).slice(1));
        usages.push(answer.usage);
      }
    }
    return usages;
  }

  test('gives each request all of the one before, across rounds and turns', async () => {
    const usages = await converse({}, high);
    expect(usages.map(({ cached }) => cached)).toEqual([0, ...usages.slice(0, -1).map(({ input }) => input)]);
    for (const { input, cached, written } of usages) expect(cached + written).toBe(input);
  });

  test('keeps all before the last turn, for a model that forgets its thoughts', async () => {
    const usages = await converse({ thinks: 'budget' }, high);
    expect([usages[3].cached, usages[6].cached]).toEqual([usages[0].input, usages[3].input]);
  });

  test('serves the prompt and tools to another conversation, for as long as is set', async () => {
    const { server, ask } = await connect({}, { cacheTtl: '1h' });
    await ask([user('one')], { cacheKey: 'a' });
    expect((await ask([user('two')], { cacheKey: 'b' })).usage.cached).toBeGreaterThan(0);
    expect(server.requests[1].system[0].cache_control).toEqual({ type: 'ephemeral', ttl: '1h' });
  });

  test('is not written for a request that nothing follows', async () => {
    const { ask } = await connect();
    expect((await ask()).usage).toMatchObject({ cached: 0, written: 0 });
  });
});

describe('thinking', () => {
  test.for([
    ['half \u{1F914}', 'thinking'],
    ['', 'thinking'],
    [REDACTED, 'redacted_thinking'],
  ])('such as "%s" goes back with its signature', async ([reasoning, type]) => {
    const { server, ask } = await connect();
    server.script({ reasoning, text: '\nLooking. ', calls });
    await ask(round(await ask()));
    expect(server.requests).toHaveLength(2);
    expect(server.requests[1].messages[1].content).toMatchObject([
      { type },
      { text: '\nLooking. ' },
      { type: 'tool_use' },
    ]);
  });

  test('between texts keeps its place', async () => {
    const { server, ask } = await connect();
    const blocks = [
      { type: 'text', text: 'One.' },
      { type: 'thinking', thinking: '', signature: 'x' },
      { type: 'text', text: 'Two.' },
    ];
    const events = blocks.flatMap((content_block) => [
      { type: 'content_block_start', content_block },
      { type: 'content_block_stop' },
    ]);
    server.script({ chunks: [...events, { type: 'message_delta', delta: { stop_reason: 'end_turn' } }] });
    const answer = await ask();
    expect(answer.text).toBe('One.\n\nTwo.');
    await ask([...round(answer), user('more')]);
    expect(server.requests[1].messages[1].content).toEqual(blocks);
  });

  test('that a new tool has made stale costs one refusal, and later thinking is kept', async () => {
    const { server, ask } = await connect();
    server.always({ reasoning: 'Hmm.', calls });
    const messages = round(await ask());
    const tools = [readTool, { ...readTool, name: 'write' }];
    await ask([...messages, ...round(await ask(messages, { tools })).slice(1)], { tools });
    expect(server.requests.map(thoughtsIn)).toEqual([0, 1, 0, 1]);
  });

  test.for([
    ['adaptive', 'off', { thinking: { type: 'disabled' } }],
    ['adaptive', 'max', { thinking: { type: 'adaptive' }, output_config: { effort: 'max' } }],
    ['adaptive', undefined, {}],
    ['always', 'off', { thinking: { type: 'adaptive' }, output_config: { effort: 'low' } }],
    ['budget', 'medium', { thinking: { type: 'enabled', budget_tokens: 8192 } }],
    ['never', 'high', {}],
  ])('on a model of the kind %s, the level %s is worded as it takes it', async ([thinks, level, fields]) => {
    const { server, ask } = await connect({ thinks });
    await ask(undefined, { thinking: level });
    server.requests.length = 0;
    await ask(undefined, { thinking: level });
    expect(server.requests.map(({ thinking, output_config }) => ({ thinking, output_config }))).toEqual([
      fields,
    ]);
  });

  test('with a budget waits for the next turn, when another model began this one', async () => {
    const { server, ask } = await connect({ thinks: 'budget' });
    server.script(calls);
    const messages = round({ ...(await ask(undefined, high)), model: 'other/model' });
    const answer = await ask(messages, high);
    await ask([...messages, answer, user('more')], high);
    expect(server.requests.slice(2).map(({ thinking }) => thinking?.type)).toEqual([undefined, 'enabled']);
  });

  test('can be switched off in the middle of a turn', async () => {
    const { server, ask } = await connect({ thinks: 'budget' });
    server.script({ reasoning: 'Hmm.', calls });
    await ask(round(await ask(undefined, high)), { thinking: 'off' });
    expect(server.requests.at(-1).thinking).toEqual({ type: 'disabled' });
  });

  test("and the answer's limit shrink to what the model can write", async () => {
    const { server, ask } = await connect({ thinks: 'budget', output: 8192 });
    await ask(undefined, high);
    expect(server.requests.at(-1)).toMatchObject({ max_tokens: 8192, thinking: { budget_tokens: 4096 } });
  });

  test('unseen is announced, and its pings count as signs of life', async () => {
    const { server, ask } = await connect();
    const [onAlive, onThinking] = [vi.fn(), vi.fn()];
    const start = { type: 'content_block_start', content_block: { type: 'thinking', thinking: '' } };
    server.script({ chunks: [start, { type: 'ping' }, { type: 'ping' }] });
    await expect(ask(undefined, { onAlive, onThinking })).rejects.toThrow('broke off');
    expect([onAlive.mock.calls.length, onThinking.mock.calls.length]).toEqual([3, 1]);
  });
});

describe('requests', () => {
  test("Anthropic's variables in the environment reach no server", async () => {
    const other = await connect();
    for (const name of ['API_KEY', 'AUTH_TOKEN']) vi.stubEnv(`ANTHROPIC_${name}`, 'private');
    vi.stubEnv('ANTHROPIC_CUSTOM_HEADERS', 'X-Token: private');
    vi.stubEnv('ANTHROPIC_BASE_URL', other.server.url);
    onTestFinished(() => vi.unstubAllEnvs());
    const { server, ask } = await connect();
    await ask();
    expect(JSON.stringify(server.headers)).not.toMatch(/private|authorization/);
    expect(other.server.requests).toEqual([]);
  });

  test('an image goes as the type that it really is, and one that is too large as a line', async () => {
    const { server, ask } = await connect();
    await ask([user('Look', { images: [{ ...image('a.jpg'), mime: 'image/jpeg' }, image('big.png', 4e6)] })]);
    expect(server.requests[0].messages[0].content).toMatchObject([
      { source: { media_type: 'image/png' } },
      { text: expect.stringContaining('big.png cannot be shown: it is over 3.6 MiB') },
      { text: 'Look' },
    ]);
  });

  test('a failed result is marked, and odd schemas and arguments are made acceptable', async () => {
    const { server, ask } = await connect();
    server.script([['read', '{"path":"\\ud83d"}']]);
    const [question, answer, result] = round(await ask());
    const tools = [{ ...readTool, parameters: { anyOf: [{ required: ['a'] }, { required: ['b'] }] } }];
    await ask([question, answer, { ...result, failed: true }], { tools });
    expect(server.requests[1].messages[2].content[0].is_error).toBe(true);
  });

  test('the window is asked of the server, unless it is set', async () => {
    const [told, set] = [await connect({ window: 1e6 }), await connect({}, { contextWindow: 50_000 })];
    expect([await told.client.window('m'), await set.client.window('m')]).toEqual([1e6, 50_000]);
  });
});

describe('failures', () => {
  const inStream = (type) => ({ chunks: [{ type: 'error', error: { type, message: 'Trouble.' } }] });

  test.for([
    [{ status: 529, error: 'Overloaded' }, 'busy', 'The server said: Overloaded'],
    [inStream('overloaded_error'), 'busy', 'The server said: Trouble.'],
    [inStream('invalid_request_error'), 'refused', 'Trouble.'],
    [{ status: 400, error: 'Your credit balance is too low.' }, 'refused', 'out of credit'],
    [
      { status: 429, error: { message: 'No.', details: { error_code: 'enforced_spend_limit_reached' } } },
      'refused',
      'out of credit',
    ],
    [{ status: 413 }, 'overflow', 'too large'],
    [{ text: 'It began', finish: 'model_context_window_exceeded' }, 'overflow', 'no room'],
    [{ finish: 'refusal' }, 'refused', 'content filter'],
    [{ reasoning: 'Hmm.', finish: 'max_tokens' }, 'refused', 'limit of its output'],
    [{ chunks: [{ type: 'ping' }], end: 'reset' }, 'busy', 'broke off'],
  ])('%j is %s', async ([reply, kind, words]) => {
    const { server, ask } = await connect();
    server.script(reply);
    await expect(ask()).rejects.toMatchObject({ kind, message: expect.stringContaining(words) });
  });

  test('a rate limit passes on its wait, a rejected image is told apart, and a dead server is named', async () => {
    const { server, ask } = await connect({ vision: false });
    server.script({ status: 429, headers: { 'retry-after': '3' } });
    await expect(ask()).rejects.toMatchObject({ kind: 'busy', retryAfterMs: 3000 });
    await expect(ask([user('Look', { images: [image('a.png')] })])).rejects.toMatchObject({ kind: 'image' });
    const dead = await connect();
    await dead.server.close();
    await expect(dead.ask()).rejects.toThrow(/Cannot reach .* nothing is listening/);
  });
});
