import { rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { chunk } from '../../../../test/fakes/openai-answers.ts';
import { SIGNATURE } from '../../../../test/fakes/openai-rules.ts';
import { connect, image, round, user } from './support.ts';

const calls = [['read', { path: 'a' }]];
const foreign = {
  role: 'assistant',
  text: '',
  calls: [{ id: 'call_1', name: 'read', arguments: '{}' }],
  model: 'other/model',
};

describe('keys', () => {
  test("OpenAI's variables in the environment reach no other server", async () => {
    for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID'])
      vi.stubEnv(`OPENAI_${name}`, 'private');
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Token: private');
    const other = await connect();
    vi.stubEnv('OPENAI_BASE_URL', other.server.url);
    onTestFinished(() => vi.unstubAllEnvs());

    const { server, ask } = await connect('ollama');
    await ask();
    expect(JSON.stringify(server.headers)).not.toMatch(/private|authorization/);
    expect(other.server.requests).toEqual([]);
  });

  test('a missing or wrong key is named with its fix, and a new one works at once', async () => {
    const secrets = {};
    const { server, ask } = await connect(
      'openai',
      { apiKey: 'right' },
      { settings: { apiKeyEnv: 'KEY' }, secrets },
    );
    await expect(ask()).rejects.toThrow('KEY is not set. Set it with: claw secret set KEY');
    secrets.KEY = 'curly“quote';
    await expect(ask()).rejects.toThrow('KEY holds characters');
    expect(server.requests).toEqual([]);
    secrets.KEY = 'wrong';
    await expect(ask()).rejects.toMatchObject({
      kind: 'refused',
      message: expect.stringContaining('secret set KEY'),
    });
    secrets.KEY = 'right\r';
    expect((await ask()).text).toBe('ok');
  });
});

describe('reasoning and signatures', () => {
  test.for(['deepseek', 'custom'])(
    "DeepSeek's reasoning goes back to it, and is never shown (%s)",
    async (kind) => {
      const { server, ask, streamed } = await connect(kind, { dialect: 'deepseek' });
      server.script({ reasoning: 'I should look.', calls });
      await ask(round(await ask()));
      expect(server.requests.map(({ messages }) => messages[2]?.reasoning_content)).toEqual([
        undefined,
        'I should look.',
      ]);
      expect(streamed.join('')).toBe('ok');
    },
  );

  test("OpenRouter's reasoning goes back in whole blocks", async () => {
    const { server, ask } = await connect('openrouter', { dialect: 'openrouter' }, { model: 'deepseek/v4' });
    server.script({ reasoning: 'I should look.', calls });
    await ask(round(await ask()));
    expect(server.requests[1].messages[2]).toMatchObject({
      reasoning_content: 'I should look.',
      reasoning_details: [{ type: 'reasoning.text', text: 'I should look.', index: 0 }],
    });
  });

  test("Gemini's signature goes back on its call, whatever the provider is called", async () => {
    const { server, ask } = await connect('custom', { dialect: 'gemini' });
    server.script([...calls, ...calls]);
    await ask(round(await ask()));
    expect(server.requests[1].messages[2].tool_calls.map((call) => call.extra_content)).toEqual([
      { google: { thought_signature: SIGNATURE } },
      undefined,
    ]);
  });

  test.for([
    ['deepseek', 'deepseek', 2],
    ['gemini', 'gemini', 2],
    ['custom', 'deepseek', 3],
    ['custom', 'gemini', 3],
  ])("another model's calls are padded for %s served by %s", async ([kind, dialect, requests]) => {
    const { server, ask } = await connect(kind, { dialect });
    expect([(await ask(round(foreign))).text, (await ask(round(foreign))).text]).toEqual(['ok', 'ok']);
    expect(server.requests).toHaveLength(requests);
  });

  test.for(['deepseek', 'gemini'])('what %s wrote for itself reaches no other model', async (dialect) => {
    const first = await connect(dialect, { dialect });
    first.server.script({ reasoning: 'Private.', calls });
    const { server, ask } = await connect('openai');
    await ask(round(await first.ask()));
    expect(JSON.stringify(server.requests)).not.toMatch(/Private|signature/);
  });
});

describe('wording', () => {
  test('schemas are made plain enough for llama.cpp', async () => {
    const { server, ask } = await connect('custom', { dialect: 'llamacpp' });
    const properties = {
      pattern: { type: 'string', description: 'What to find', pattern: '\\S', maxLength: 100_000 },
      env: { type: 'object', patternProperties: { '.*': {} }, additionalProperties: true },
      tags: { type: 'array', items: { anyOf: [{ const: 'a' }, { type: 'string', pattern: 'b+' }] } },
    };
    const parameters = { type: 'object', properties, required: ['pattern'] };
    await ask(undefined, { tools: [{ name: 'find', description: 'Finds', parameters }] });
    expect(server.requests[0].tools[0].function.parameters).toEqual({
      type: 'object',
      required: ['pattern'],
      properties: {
        pattern: { type: 'string', description: 'What to find' },
        env: { type: 'object' },
        tags: { type: 'array', items: { anyOf: [{ type: 'string', enum: ['a'] }, { type: 'string' }] } },
      },
    });
  });

  test('there is one leading system message, and no message is empty', async () => {
    const { server, ask } = await connect('vllm', { dialect: 'vllm' });
    const silent = { ...foreign, calls: [] };
    await ask([
      user(' '),
      foreign,
      { role: 'tool', callId: 'call_1', text: '' },
      silent,
      user('half \uD83D'),
    ]);
    const roles = server.requests[0].messages.map(({ role }) => role);
    expect(roles).toEqual(['system', 'user', 'assistant', 'tool', 'assistant', 'user']);
  });

  test('long and repeated call ids are replaced on both sides', async () => {
    const { server, ask } = await connect();
    const long = { ...foreign, calls: [{ ...foreign.calls[0], id: 'x'.repeat(80) }] };
    await ask([...round(long), ...round(foreign), ...round(foreign)]);
    expect(new Set(server.requests[0].messages.flatMap((message) => message.tool_call_id ?? [])).size).toBe(
      3,
    );
  });

  test('the output limit goes in the field that the server takes', async () => {
    const { server, ask } = await connect('custom', {}, { settings: { maxTokens: 500 } });
    await ask();
    await ask();
    expect(server.requests.map((request) => request.max_completion_tokens)).toEqual([undefined, 500, 500]);
  });

  test('only OpenAI gets a cache key, which names nobody', async () => {
    const [openai, custom] = [await connect('openai'), await connect()];
    for (const { ask } of [openai, custom]) await ask(undefined, { cacheKey: 'telegram:12345' });
    expect(openai.server.requests[0].prompt_cache_key).toMatch(/^[\w-]{43}$/);
    expect(custom.server.requests[0]).not.toHaveProperty('prompt_cache_key');
  });

  test("Anthropic's models on OpenRouter get cache marks", async () => {
    const { server, ask } = await connect(
      'openrouter',
      { dialect: 'openrouter' },
      { model: 'anthropic/claude' },
    );
    await ask();
    const marks = server.requests[0].messages.map(({ content }) => content[0].cache_control);
    expect(marks).toEqual([{ type: 'ephemeral' }, { type: 'ephemeral' }]);
  });
});

describe('a reasoning level', () => {
  test.for([
    ['custom', 'high', { reasoning_effort: 'high' }],
    ['openrouter', 'low', { reasoning: { effort: 'low' } }],
    ['deepseek', 'off', { thinking: { type: 'disabled' } }],
  ])('is put to %s in its own words', async ([kind, thinking, fields]) => {
    const { server, ask } = await connect(kind);
    await ask(undefined, { thinking });
    expect(server.requests).toMatchObject([fields]);
  });

  test.for([
    ['max', ['low', 'high'], ['max', 'xhigh', 'high', 'high']],
    ['off', ['minimal', 'low'], ['none', 'minimal', 'minimal']],
    ['low', [], ['low', undefined, undefined]],
  ])(
    'such as %s becomes the nearest that the model has, which is remembered',
    async ([thinking, efforts, sent]) => {
      const { server, ask } = await connect('custom', { efforts });
      await ask(undefined, { thinking });
      await ask(undefined, { thinking });
      expect(server.requests.map((request) => request.reasoning_effort)).toEqual(sent);
    },
  );
});

describe('images', () => {
  test("are sent, and a tool's follow the last result of its round", async () => {
    const { server, ask } = await connect();
    const two = { ...foreign, calls: [foreign.calls[0], { ...foreign.calls[0], id: 'call_2' }] };
    const [, answer, first, second] = round(two);
    await ask([
      user('Look', { images: [image('a.png')] }),
      answer,
      { ...first, images: [image('b.png')] },
      second,
    ]);
    const sent = server.requests[0].messages.map(({ role, content }) => [role, content?.[1]?.type]);
    expect(sent.slice(1)).toEqual([
      ['user', 'image_url'],
      ['assistant', undefined],
      ['tool', undefined],
      ['tool', undefined],
      ['user', 'image_url'],
    ]);
  });

  test('that are gone, huge or of an unknown type become a line of text', async () => {
    const { server, ask } = await connect();
    const images = [
      image('gone.png'),
      image('huge.png', 21 * 2 ** 20),
      { ...image('a.heic'), mime: 'image/heic' },
    ];
    rmSync(images[0].path);
    await ask([user('Look', { images })]);
    expect(server.requests[0].messages[1].content).toMatch(
      /gone.png.*read[^]*huge.png.*20 MiB[^]*a.heic.*only PNG/,
    );
  });

  test('that the server rejects are told from other failures', async () => {
    const { ask } = await connect('custom', { imageBytes: 100 });
    await expect(ask([user('Look', { images: [image('a.png', 200)] })])).rejects.toMatchObject({
      kind: 'image',
    });
  });
});

describe('failures', () => {
  const inStream = (error) => ({ chunks: [chunk({ content: 'Half' }), { error }] });
  test.for([
    ['an outage', { status: 502, error: 'Bad gateway' }, 'busy', 'Bad gateway'],
    ['a rate limit', { status: 429, error: 'Too many tokens' }, 'busy', 'rate-limited'],
    ['no credit', { status: 429, error: { message: 'x', code: 'insufficient_quota' } }, 'refused', 'credit'],
    ['a bad request', { status: 400, error: 'Tools need --jinja' }, 'refused', '--jinja'],
    ['an unknown model', { status: 404, error: 'No such model' }, 'refused', "model's id"],
    ['an outage in the stream', inStream({ code: 502, message: 'Provider down' }), 'busy', 'Provider down'],
    ['moderation in the stream', inStream({ code: 403, message: 'Flagged' }), 'refused', 'Flagged'],
    ['an overflow in the stream', inStream({ message: 'prompt is too long' }), 'overflow', 'too long'],
    ['a dropped connection', { chunks: [chunk({ content: 'Half' })], end: 'reset' }, 'busy', 'broke off'],
    ['a stream with no end', { chunks: [chunk({ content: 'Half' })], end: 'silently' }, 'busy', 'broke off'],
    ['a garbled event', { chunks: ['data: {"cho\n\n'] }, 'busy', 'malformed'],
    ['a redirect', { status: 308, headers: { location: '/v2' } }, 'refused', 'moved to /v2'],
    ['a web page', { status: 200, headers: { 'content-type': 'text/html' } }, 'refused', 'web page'],
    [
      'an error under HTTP 200',
      { status: 200, error: 'Unexpected endpoint' },
      'refused',
      'Unexpected endpoint',
    ],
  ])('%s is told apart', async ([, reply, kind, words]) => {
    const { server, ask } = await connect();
    server.script(reply);
    await expect(ask()).rejects.toMatchObject({ kind, message: expect.stringContaining(words) });
    expect(server.requests).toHaveLength(1);
  });

  test.for([undefined, 'llamacpp', 'gemini'])('an overflow is known by its words (%s)', async (dialect) => {
    const { ask } = await connect('custom', { dialect, window: 10 });
    await expect(ask()).rejects.toMatchObject({ kind: 'overflow' });
  });

  test("OpenRouter's low credit shortens the answer, until too little is left", async () => {
    const low = await connect('custom', { dialect: 'openrouter', affordable: 1000 });
    await low.ask();
    expect(low.server.requests.map((request) => request.max_tokens)).toEqual([undefined, 900]);
    const spent = await connect('custom', { dialect: 'openrouter', affordable: 20 });
    await expect(spent.ask()).rejects.toThrow('out of credit');
  });
});

describe('the window', () => {
  test.for(['vllm', 'openrouter', 'llamacpp', 'lmstudio'])(
    'is read from %s, by either name',
    async (dialect) => {
      for (const kind of [dialect, 'custom']) {
        const { client } = await connect(kind, { dialect, window: 9000 });
        expect(await client.window('test-model')).toBe(9000);
      }
    },
  );

  test("is the user's value when there is one", async () => {
    const { client } = await connect(
      'vllm',
      { dialect: 'vllm', window: 9000 },
      { settings: { contextWindow: 5000 } },
    );
    expect(await client.window('test-model')).toBe(5000);
  });

  test.for(['ollama', 'custom'])('is never overrun in silence by Ollama (%s)', async (kind) => {
    const { client, ask, streamed } = await connect(kind, { dialect: 'ollama' });
    const long = [user('word '.repeat(5000))];
    await expect(ask(long)).rejects.toMatchObject({
      kind: 'overflow',
      message: expect.stringContaining('4096'),
    });
    expect(streamed).toEqual([]);
    expect(await client.window('test-model')).toBe(4096);
    expect((await ask()).text).toBe('ok');
  });
});
