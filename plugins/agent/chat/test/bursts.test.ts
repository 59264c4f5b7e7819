import { inlinePlugin } from '@claw/core/testing';
import { expect, test, vi } from 'vitest';
import { freezeTime, newest, startGateway, until } from '../../../../test/support/automation.ts';

/** Starts a turn whose reply waits. */
async function hold(claw) {
  const reply = Promise.withResolvers();
  const before = claw.requests.length;
  claw.script(() => reply.promise);
  await claw.say('Slow');
  await until(() => claw.requests.length > before);
  return reply;
}

test.for(['a pause', 'a restart'])(
  'a flood gets one refusal, and after %s the count of the rest',
  async (ending) => {
    freezeTime('2026-03-02T09:00:00Z');
    let claw = await startGateway();
    const reply = await hold(claw);
    await Promise.all(Array.from({ length: 499 }, (_, index) => claw.say(`m${index + 1}`)));
    await claw.say('/queue clear');
    await until(() => claw.sent.length === 2);
    await claw.say('m500');
    reply.resolve('Done.');
    await claw.idle();
    expect(claw.texts()).toEqual([
      expect.stringContaining('I have not taken `m200`'),
      'Withdrew 199 messages.',
      'Done.',
    ]);

    if (ending === 'a restart') {
      await claw.kernel.stop();
      claw = await startGateway({ home: claw.home });
    }
    await claw.pass(5000);
    expect(claw.texts().at(-1)).toContain('the next 300 messages, up to and including `m500`');
    await claw.ask('Again');
    expect(claw.texts().at(-1)).toBe('Noted.');
  },
);

test('/new MESSAGE and /retry keep their place in the queue', async () => {
  const claw = await startGateway();
  const first = await hold(claw);
  for (const text of ['/new My name is Ada', 'What is my name?']) await claw.say(text);
  first.resolve('Done.');
  await claw.idle();
  expect(claw.requests.slice(1).map(newest)).toEqual([
    expect.stringMatching(/Ada$/),
    expect.stringMatching(/name\?$/),
  ]);

  const second = await hold(claw);
  for (const text of ['/retry', 'Next']) await claw.say(text);
  second.reject(new Error('Down'));
  await claw.idle();
  expect(claw.requests.slice(-2).map(newest)).toEqual([
    expect.stringMatching(/Slow$/),
    expect.stringMatching(/Next$/),
  ]);
});

/** A channel that takes short pieces. */
function narrowChannel(send, limits = {}) {
  const channel = { link: undefined, plugin: undefined };
  const contributes = { channels: { narrow: { description: 'Narrow', settings: { type: 'object' } } } };
  channel.plugin = inlinePlugin('channel-narrow', { api: '*', contributes }, (ctx) =>
    ctx.add('channels', 'narrow', {
      async connect(link) {
        channel.link = link;
        return { limits: { length: 100, ...limits }, send, close: async () => {} };
      },
    }),
  );
  return async function start() {
    const claw = await startGateway({
      plugins: [channel.plugin],
      config: { channels: { app: {}, narrow: {} } },
    });
    await claw.cli('pair add', ['narrow', 'ann'], { owner: true });
    const sender = { id: 'ann', name: 'Ann' };
    const say = (text) =>
      channel.link.receive({ id: crypto.randomUUID(), chat: 'ann', direct: true, sender, text });
    return { claw, say };
  };
}

test.for(['the same chat', 'another chat'])('/stop in %s drops the rest of a long reply', async (where) => {
  const [pieces, third] = [[], Promise.withResolvers()];
  const { claw, say } = await narrowChannel(async ({ text }) => pieces.push(text) === 3 && third.promise)();
  claw.script(Array(18).fill('x'.repeat(90)).join('\n\n'));
  await say('Tell me at length');
  await until(() => pieces.length === 3);
  await (where === 'the same chat' ? say('/stop') : claw.say('/stop'));
  await until(() => claw.inbox.receipts({ limit: 1 })[0].reply);
  third.resolve();
  await claw.idle();

  expect([...pieces.slice(3), ...claw.texts()]).toEqual(['Stopped. The rest of that message is not sent.']);
  const [receipt] = JSON.parse(await claw.cli('receipts', [], { limit: 2, json: true }));
  expect(receipt.deliveries).toMatchObject([
    { status: 'withdrawn', problem: 'it was stopped after part 3 of 18' },
  ]);
});

test('a clock that is set back neither silences a chat nor keeps a pairing code alive', async () => {
  freezeTime('2027-03-02T09:00:00Z');
  const pieces = [];
  const { claw, say } = await narrowChannel(async ({ text }) => pieces.push(text), {
    intervalMs: () => 1000,
  })();
  await say('One');
  await claw.ask('Hello', { from: 'eve' });
  vi.setSystemTime('2026-03-02T09:00:00Z');
  await say('Two');
  await claw.idle();
  expect(pieces).toEqual(['Noted.', 'Noted.']);
  expect(await claw.cli('pair list')).not.toContain('eve');
});
