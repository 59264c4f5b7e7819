import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { homeWithModel } from '../support/home.ts';
import { lastSaid } from '../support/telegram.ts';
import { stepOf } from './model.ts';
import { installTally, randomFrom, SEED, tallyOf } from './parts.ts';

test.for([0, 1, 2, 3])(
  'two questions that race the start of the gateway are each answered once (%i)',
  async (round) => {
    const random = randomFrom(SEED + round * 7919);
    const { home, model } = await homeWithModel();
    await installTally(home);
    onTestFinished(() => home.try('gateway', 'stop'));
    const thinkingMs = random(150);
    model.always(async (request) => {
      await sleep(thinkingMs);
      const [name, step] = [lastSaid(request), stepOf(request)];
      return step < 2 ? [['tally', { mark: `${name}-${step}` }]] : `Done with ${name}.`;
    });

    const soon = (...args) => sleep(random(200)).then(() => home.run(...args));
    const answers = await Promise.all([soon('ask', 'one'), soon('ask', 'two'), soon('gateway', 'start')]);

    expect(answers.slice(0, 2)).toEqual(['Done with one.', 'Done with two.']);
    expect(tallyOf(home).toSorted()).toEqual(['one-0', 'one-1', 'two-0', 'two-1']);
    expect(model.requests).toHaveLength(6);
    expect(await home.json('gateway', 'status')).toMatchObject({ running: true, ready: true });
  },
);
