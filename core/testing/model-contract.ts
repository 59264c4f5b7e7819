import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { AssistantMessage, Message, ModelRequest, ProviderClient } from '../contracts/index.ts';
import type { PluginPackage } from '../kernel/index.ts';
import { messageOf } from '../lib/errors.ts';
import { tempDir, testKernel } from './kernel.ts';

export interface ModelAnswer {
  text?: string;
  calls?: [name: string, args: object][];
  /** What the model thinks first. */
  reasoning?: string;
  /** It stops at the limit of its output. */
  cut?: boolean;
}

/** Plays the server behind a provider. It should refuse the requests that the real one refuses. */
export interface ModelDriver {
  /** The provider's plugin, and any that it requires. */
  plugins: PluginPackage[];
  settings?: Record<string, unknown>;
  secrets?: Record<string, string>;
  /** The id of a model on offer. */
  model: string;

  /** Queues the answer to a request. */
  answer(answer: ModelAnswer): unknown;
  /** Has the server turn the next request away, with this HTTP status and message. */
  fail(status: number, message: string): unknown;
  /** Has the next answer stop before its end. */
  breakOff(): unknown;
  /** The latest request, as text. */
  heard(): string;
}

/** The provider under test, and what it has streamed. */
class Session {
  streamed = '';
  readonly name: string;
  readonly driver: ModelDriver;
  readonly client: ProviderClient;

  constructor(name: string, driver: ModelDriver, client: ProviderClient) {
    this.name = name;
    this.driver = driver;
    this.client = client;
  }

  /** Asks, and returns the answer as history would give it back. */
  async ask(answer?: ModelAnswer, more: Partial<ModelRequest> = {}): Promise<AssistantMessage> {
    if (answer) await this.driver.answer(answer);
    this.streamed = '';
    const message = await this.client.complete(this.driver.model, {
      system: 'Be brief.',
      messages: [user('Hello')],
      tools: [READ],
      cacheKey: 'contract',
      signal: new AbortController().signal,
      onText: (delta) => (this.streamed += delta),
      ...more,
    });
    return JSON.parse(JSON.stringify(message));
  }
}

type Clause = [title: string, check: (session: Session) => Promise<void>];

const READ = {
  name: 'read',
  description: 'Reads a file',
  parameters: { type: 'object', properties: { path: { type: 'string' } } },
};
const AWKWARD = 'a < b && "quoted", back\\slash\n\nünï 字 👩‍👩‍👧';
const OK = { text: 'OK' };
const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==';

function user(text: string): Message {
  return { role: 'user', text };
}

function withResults(answer: AssistantMessage): Message[] {
  const results = answer.calls.map(({ id }, index): Message => ({
    role: 'tool',
    callId: id,
    text: `result-${index}`,
  }));
  return [answer, ...results];
}

function foreign(id: string, name = 'read', args = '{}'): AssistantMessage {
  const thought = { type: 'thinking', thinking: 'not-yours', signature: 'not-yours' };
  const opaque = {
    version: 1,
    message: { reasoning_content: 'not-yours' },
    places: [{ thought }, { call: 0 }],
  };
  return {
    role: 'assistant',
    text: '',
    calls: [{ id, name, arguments: args }],
    model: 'other/model',
    opaque,
  };
}

const answering: Clause[] = [
  [
    'text is streamed, and returned whole with its author and usage',
    async (session) => {
      const answer = await session.ask({ text: AWKWARD });
      const model = `${session.name}/${session.driver.model}`;
      expect(answer).toMatchObject({ role: 'assistant', text: AWKWARD, calls: [], model });
      expect(session.streamed).toBe(AWKWARD);
      const { input, cached, written = 0, output } = answer.usage!;
      expect(Math.min(input, output)).toBeGreaterThan(0);
      expect(input).toBeGreaterThanOrEqual(cached + written);
      for (const sent of ['Be brief.', 'Hello', READ.description])
        expect(session.driver.heard()).toContain(sent);
    },
  ],
  [
    'parallel calls come apart, and their results are taken',
    async (session) => {
      const calls: ModelAnswer['calls'] = [
        ['read', { path: AWKWARD }],
        ['read', {}],
      ];
      const answer = await session.ask({ text: 'Looking.', calls });
      expect(answer.text).toBe('Looking.');
      expect(answer.calls.map((call) => [call.name, JSON.parse(call.arguments)])).toEqual(calls);
      expect(new Set(answer.calls.map(({ id }) => id)).size).toBe(2);
      await session.ask(OK, { messages: [user('Hello'), ...withResults(answer), user('And hurry')] });
      expect(session.driver.heard()).toMatch(/Looking[^]*result-0[^]*result-1/);
      expect(session.driver.heard()).toContain('And hurry');
    },
  ],
  [
    'reasoning is not shown, and the loop that it began goes on',
    async (session) => {
      const thinking = 'high';
      const first = await session.ask({ reasoning: 'Hmm.', calls: [['read', {}]] }, { thinking });
      expect([first.text, session.streamed]).toEqual(['', '']);
      const messages = [user('Hello'), ...withResults(first)];
      const second = await session.ask({ reasoning: 'So.', text: 'Done.' }, { thinking, messages });
      expect([second.text, session.streamed]).toEqual(['Done.', 'Done.']);
      const third = await session.ask(OK, { thinking, messages: [...messages, second, user('Thanks')] });
      expect(third.text).toBe('OK');
    },
  ],
  [
    'every reasoning level gets an answer',
    async (session) => {
      for (const thinking of ['off', 'low', 'medium', 'high', 'max'] as const)
        expect((await session.ask(OK, { thinking })).text).toBe('OK');
    },
  ],
  [
    "another model's tool loop is carried on, whatever its calls look like, and without its own data",
    async (session) => {
      const rounds = [
        foreign('functions.read:0'),
        foreign('functions.read:0', 'files.read', '{"path": "cut'),
        foreign(`call_1|${'x'.repeat(400)}`, 'read', '[]'),
      ];
      const messages = [user('Hello'), ...rounds.flatMap(withResults)];
      expect((await session.ask(OK, { messages, thinking: 'high' })).text).toBe('OK');
      expect(session.driver.heard()).not.toContain('not-yours');
    },
  ],
  [
    'blank and broken text, and a request with no prompt or tools, are taken',
    async (session) => {
      const messages: Message[] = [
        user(' '),
        { ...foreign('a'), text: '\n' },
        { role: 'tool', callId: 'a', text: '', failed: true },
        { ...foreign('b'), calls: [] },
        user('half \uD83D'),
      ];
      expect((await session.ask(OK, { messages })).text).toBe('OK');
      expect((await session.ask(OK, { system: '', tools: [] })).text).toBe('OK');
    },
  ],
  [
    'images from the user and from tools are taken, and one that is gone is named',
    async (session) => {
      const image = { name: 'dot.png', mime: 'image/png', path: join(tempDir(), 'dot.png') };
      writeFileSync(image.path, PNG, 'base64');
      const gone = { ...image, name: 'gone.png', path: `${image.path}.gone` };
      const messages: Message[] = [
        { role: 'user', text: 'Look', images: [image, gone] },
        foreign('a'),
        { role: 'tool', callId: 'a', text: 'A dot', images: [image], failed: true },
      ];
      expect((await session.ask(OK, { messages })).text).toBe('OK');
      expect(session.driver.heard()).toContain('gone.png');
      expect(session.driver.heard()).not.toContain('dot.png cannot');
    },
  ],
  [
    'the models on offer are listed, if the provider lists any',
    async ({ client, driver }) => {
      expect((await client.list?.()) ?? [driver.model]).toContain(driver.model);
    },
  ],
];

const FAILURES: [status: number, message: string, kind: string][] = [
  [401, 'Invalid key.', 'refused'],
  [404, 'No such model.', 'refused'],
  [400, 'Something is malformed.', 'refused'],
  [400, 'prompt is too long: 300000 tokens > 200000 maximum', 'overflow'],
  [429, 'Slow down.', 'busy'],
  [503, 'Overloaded.', 'busy'],
];

const failing: Clause[] = [
  ...FAILURES.map(([status, message, kind]): Clause => [
    `HTTP ${status} with "${message}" is ${kind}, after one attempt and with no secret in its words`,
    async (session) => {
      await session.driver.fail(status, message);
      const error = await session.ask(OK).catch((thrown: unknown) => thrown);
      expect(error).toMatchObject({ name: 'ModelError', kind });
      for (const secret of Object.values(session.driver.secrets ?? {}))
        expect(messageOf(error)).not.toContain(secret);
    },
  ]),
  [
    'an answer that is empty or breaks off may be tried again',
    async (session) => {
      await expect(session.ask({ text: '' })).rejects.toMatchObject({ kind: 'busy' });
      await session.driver.breakOff();
      await expect(session.ask()).rejects.toMatchObject({ kind: 'busy' });
    },
  ],
  [
    'an answer that reaches its limit says so, and its calls are never returned',
    async (session) => {
      const { text } = await session.ask({ text: 'It began', cut: true });
      expect(text).toMatch(/^It began\s+\S/);
      expect(session.streamed).toBe(text);
      await expect(session.ask({ calls: [['read', {}]], cut: true })).rejects.toMatchObject({
        kind: 'refused',
      });
    },
  ],
  [
    'a request that is aborted while it streams ends with the reason',
    async (session) => {
      const [stop, reason] = [new AbortController(), new Error('Stopped.')];
      const asked = session.ask({ text: AWKWARD }, { signal: stop.signal, onText: () => stop.abort(reason) });
      await expect(asked).rejects.toBe(reason);
    },
  ],
];

/**
 * Declares the tests that every model provider must pass. `name` is the provider's, and `makeDriver` runs once
 * in each test.
 */
export function modelContract(name: string, makeDriver: () => ModelDriver | Promise<ModelDriver>): void {
  describe(`the model contract, for ${name}`, () => {
    for (const [title, check] of [...answering, ...failing]) {
      test(title, async () => {
        const driver = await makeDriver();
        const config = { providers: { [name]: driver.settings ?? {} } };
        const { kernel } = testKernel(driver.plugins, { config, secrets: driver.secrets });
        const { kind, settings } = (await kernel.find('host'))!.instance('providers', name);
        const connect = await kernel.load('providers', kind);
        await check(new Session(name, driver, connect(name, settings)));
      });
    }
  });
}
