import { inlinePlugin } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { startGateway, until } from '../../../../test/support/automation.ts';

const parameters = { type: 'object' };
const asker = inlinePlugin(
  'asker',
  {
    api: '*',
    requires: { policy: '*' },
    contributes: { tools: { act: { description: 'Acts', parameters } } },
  },
  (ctx) =>
    ctx.add('tools', 'act', async ({ subject, until, mayAsk = true }, call) => {
      const question = { action: 'act', detail: crypto.randomUUID(), covers: { subject, until } };
      await ctx.use('policy').approve({ ...call, rights: { ...call.rights, mayAsk } }, question);
      return 'acted';
    }),
);

async function start(home = '') {
  const claw = await startGateway({ plugins: [asker], home });
  /** Runs a turn with these steps, gives each question the next answer, and returns what was asked and done. */
  async function turn(steps, ...answers) {
    const before = claw.sent.length;
    const asked = () =>
      claw
        .texts()
        .slice(before)
        .filter((text) => text.includes('May I'));
    claw.script(...steps.map((calls) => calls.map((args) => ['act', args])), 'Done.');
    await claw.say('Please.');
    for (const [index, answer] of answers.entries()) {
      await until(() => asked()[index]);
      await claw.say(`${answer} ${/\/deny (\w+)/.exec(asked()[index])[1]}`);
    }
    await claw.idle();
    const results = claw.requests.at(-1).messages.filter(({ role }) => role === 'tool');
    return { asked: asked(), results: results.slice(-steps.flat().length).map(({ text }) => text) };
  }
  return { claw, turn };
}

test('one answer serves a subject for the task, but not an actor that may not ask', async () => {
  const { turn } = await start();
  const [shop, bank] = ['shop', 'bank'].map((subject) => ({ subject, until: 'task' }));
  const first = await turn(
    [[shop, shop], [shop, { ...shop, mayAsk: false }], [bank], [bank]],
    '/approve',
    '/deny',
  );
  expect(first.asked).toEqual(Array(2).fill(expect.stringContaining('for the rest of this task')));
  expect(first.results).toEqual([
    ...Array(3).fill(expect.stringMatching(/^acted/)),
    expect.stringContaining("outside this conversation's rights"),
    ...Array(2).fill(expect.stringContaining('The owner said no')),
  ]);
  expect((await turn([[shop], [bank]], '/deny', '/approve')).results).toEqual([
    expect.stringContaining('The owner said no'),
    'acted',
  ]);
});

test('a yes for the topic outlasts its turn and a restart, and ends with /new', async () => {
  const shop = { subject: 'shop', until: 'topic' };
  const earlier = await start();
  expect((await earlier.turn([[shop]], '/approve')).asked[0]).toContain('for the rest of this topic');
  await earlier.claw.kernel.stop();

  const { claw, turn } = await start(earlier.claw.home);
  expect(await turn([[shop]])).toEqual({ asked: [], results: ['acted'] });
  await claw.ask('/new');
  expect((await turn([[shop]], '/deny')).results).toEqual([expect.stringContaining('The owner said no')]);
});
