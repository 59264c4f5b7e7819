import { expect, test, vi } from 'vitest';
import { freezeTime, until } from '../../../../test/support/automation.ts';
import { endlessly, startSpending } from './support.ts';

const isSubagents = (request) => !!request.turn.conversation.profile;

test('by default, a model that keeps making different calls is held, by its calls or by its tokens', async () => {
  const claw = await startSpending();
  await claw.say('Go.');
  await claw.reply('deny');
  await claw.idle();
  expect(claw.calls).toHaveLength(250);
  expect(claw.questions()).toEqual([expect.stringContaining('turnCaps.calls: 250')]);

  claw.usage = { input: 1_000_000, cached: 0, output: 0 };
  await claw.say('Again.');
  await claw.reply('deny');
  await claw.idle();
  expect(claw.calls).toHaveLength(255);
  expect(claw.questions()[1]).toContain('turnCaps.tokens: 5000000');
});

test('a yes gives as much again, a no keeps the work, and /retry goes on from it', async () => {
  const claw = await startSpending({ turnCaps: { calls: 3 } });
  await claw.say('Go.');
  await claw.reply('approve');
  await claw.reply('deny');
  await claw.idle();
  expect(claw.calls).toHaveLength(6);
  expect(claw.texts()).toContainEqual(expect.stringMatching(/^I stopped .*turnCaps\.calls: 3.*\/retry/));

  claw.answer = () => 'Done.';
  await claw.ask('/retry');
  expect(claw.texts().at(-1)).toBe('Done.');
  expect(claw.calls.at(-1).messages.filter(({ role }) => role === 'tool')).toHaveLength(6);
});

test("a guest's turn ends with no question, /stop withdraws one, and a ceiling can be off", async () => {
  const claw = await startSpending({ turnCaps: { calls: 2, tokens: 'off' }, dailyCaps: { owner: 'off' } });
  await claw.cli('pair add', ['app', 'bo']);
  await claw.ask('Go.', { from: 'bo' });
  expect(claw.sent).toMatchObject([{ chat: 'bo', text: expect.stringContaining('turnCaps.calls') }]);

  claw.usage = { input: 1e9, cached: 0, output: 0 };
  await claw.say('Go.');
  await claw.asked();
  await claw.ask('/stop');
  await claw.reply('approve');
  await claw.idle();
  expect(claw.texts()).toContain('Stopped.');
  expect(claw.calls).toHaveLength(4);
});

test('subagents share the ceiling of the turn that started them, and one question', async () => {
  const claw = await startSpending({ turnCaps: { calls: 10 }, modelCallsAtOnce: 2 });
  const spawns = Array.from({ length: 30 }, (_, index) => [
    'subagent',
    { task: `Part ${index}`, wait: true },
  ]);
  claw.answer = (request) =>
    isSubagents(request) ? [['list', { path: `${crypto.randomUUID()}/..` }]] : spawns;
  await claw.say('Go.');
  await claw.reply('approve');
  await claw.reply('deny');
  await claw.idle();
  expect(claw.questions()).toHaveLength(2);
  // The other call that is under way when a ceiling is reached still ends.
  expect(claw.calls.length).toBeGreaterThanOrEqual(19);
  expect(claw.calls.length).toBeLessThanOrEqual(22);
});

test("the turn that reads a subagent's result goes on under the same ceiling", async () => {
  const claw = await startSpending({ turnCaps: { calls: 8 } });
  claw.answer = (request) => {
    if (isSubagents(request)) return 'Counted.';
    if (request.turn.origin === 'automatic') return endlessly();
    return request.messages.at(-1).role === 'tool' ? 'It is under way.' : [['subagent', { task: 'Count' }]];
  };
  await claw.say('Go.');
  await claw.reply('deny');
  await until(() => claw.texts().some((text) => text.startsWith('I stopped')));
  expect(claw.calls.length).toBe(8);
});

test('the calls that code makes for a turn count, and its wait for the owner is not held against the model', async () => {
  const claw = await startSpending({ turnCaps: { calls: 1 } });
  const inference = await claw.kernel.find('inference');
  const { signal } = new AbortController();
  const turn = {
    id: 'run',
    conversation: claw.history.conversation('main/owner'),
    inputs: [],
    origin: 'owner',
    signal,
  };
  const infer = () => inference.infer({ agent: 'main', prompt: 'Well?', turn, signal, timeoutSeconds: 60 });
  claw.answer = () => 'Yes.';
  await infer();

  freezeTime('2030-01-01T12:00Z');
  const second = infer();
  await claw.asked();
  vi.advanceTimersByTime(120_000);
  await claw.reply('approve');
  expect((await second).text).toBe('Yes.');
});

test('a restart neither resets the count nor loses the turn that was asking', async () => {
  const config = { turnCaps: { calls: 3 } };
  const first = await startSpending(config);
  await first.say('Go.');
  await first.asked();
  await first.kernel.emit('draining', undefined);
  await first.kernel.stop();

  const second = await startSpending(config, first.home);
  await second.asked();
  expect(second.calls).toEqual([]);
  second.answer = () => (second.calls.length < 3 ? endlessly() : 'Done.');
  await second.reply('approve');
  await second.idle();
  expect(second.texts()).toContain('Done.');
});
