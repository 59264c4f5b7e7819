import { expect, test } from 'vitest';
import { quickHomeWithModel } from '../../../../test/support/in-process.ts';
import { startSpending } from './support.ts';

const prices = [{ model: 'custom/test', input: 1000, output: 0 }];

test('unpriced calls are named, and are priced from their tokens once a price is set', async () => {
  const { home } = await quickHomeWithModel();
  await home.run('ask', 'one');
  await home.run('ask', 'two');
  expect(await home.run('usage', '--by', 'day')).toMatch(
    /unpriced\n[^]*unknown cost[^]*leaves out 2 calls to custom\/test/,
  );

  home.configure({ prices });
  await home.run('ask', 'three');
  expect(await home.run('ask', '/usage')).toMatch(
    /This context: .*Cost: \$[\d.]+, and 2 calls to custom\/test with no price/,
  );
  for (let look = 0; look < 2; look++) {
    const [{ input, cost, unpricedCalls }] = await home.json('usage');
    expect([cost, unpricedCalls]).toEqual([expect.closeTo(input / 1000, 9), 0]);
  }

  await home.run('ask', '/model custom/other');
  await home.run('ask', 'four');
  expect(await home.run('usage', '--by', 'day')).toMatch(
    /\+ 1 unpriced\n[^]*4 calls for at least \$[^]*leaves out 1 call to custom\/other/,
  );
});

test("the day's cap in dollars counts calls that were made before their price was set", async () => {
  const { home, model } = await quickHomeWithModel();
  await home.run('ask', 'one');
  home.configure({ prices, dailyCaps: { dollars: 0.1 } });
  expect((await home.try('ask', 'two')).stderr).toContain('dailyCaps.dollars');
  expect(model.requests).toHaveLength(1);
});

test('the owner is told once of a model that a cap in dollars cannot hold', async () => {
  const claw = await startSpending({ dailyCaps: { dollars: 5 } });
  claw.answer = () => 'Done.';
  for (const text of ['One.', 'Two.', '/spending']) await claw.ask(text);
  expect(claw.texts().filter((text) => text.includes('No price is known for metered/any'))).toHaveLength(1);
  expect(claw.texts().at(-1)).toContain('leaves out 2 calls to metered/any');
});

test('a turn asks at its cap in dollars, and a yes allows as much again', async () => {
  const claw = await startSpending({
    prices: [{ model: 'metered/any', input: 10_000, output: 0 }],
    turnCaps: { dollars: 2 },
  });
  await claw.say('Go.');
  await claw.reply('approve');
  await claw.reply('deny');
  await claw.idle();
  expect(claw.questions()[0]).toContain('2 model calls and $2.00 (turnCaps.dollars: 2)');
  expect(claw.calls).toHaveLength(4);
});
