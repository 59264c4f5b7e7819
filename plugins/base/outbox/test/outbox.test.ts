import { notSent } from '@claw/core/lib';
import { testKernel } from '@claw/core/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

const to = { channel: 'test', chat: '1' };

async function open(home?: string) {
  const plugins = ['store', 'outbox'].map((name) => bundledPlugin(name));
  const started = testKernel(plugins, { home });
  return { ...started, outbox: await started.kernel.find('outbox') };
}

/** Splits at spaces. */
function courier(send, deduplicates = false) {
  return {
    deduplicates,
    split: async ({ text }) => text.split(' ').map((part) => ({ text: part })),
    pace: async () => {},
    send,
  };
}

/** What the owner's next terminal would show. */
async function notices(outbox) {
  const texts = [];
  outbox.attach(
    'terminal',
    {
      ...courier(async ({ text }) => texts.push(text)),
      split: async (output) => [output],
    },
    new AbortController().signal,
  );
  await outbox.flush();
  return texts;
}

test('whatever the platform does and wherever claw dies, no piece arrives twice and no loss goes unreported', async () => {
  const fates = fc.array(fc.constantFrom('ok', 'later', 'never', 'lost', 'unsure', 'crash'), {
    maxLength: 8,
  });
  const property = fc.asyncProperty(fates, async (script) => {
    const arrived = [];
    let crashed = false;
    const send = async ({ text }) => {
      const fate = script.shift() ?? 'ok';
      if (['ok', 'unsure', 'crash'].includes(fate)) arrived.push(text);
      if (fate === 'later' || fate === 'never') throw notSent(fate, 'refused', 1);
      if (fate === 'lost' || fate === 'unsure') throw new Error('timed out');
      if (fate === 'crash') await new Promise(() => (crashed = true));
    };

    let run = await open();
    for (const text of ['a1 a2 a3', 'b1 b2']) run.outbox.post({ id: text, to, text, turn: 't' });
    const settled = () => run.outbox.deliveries('t').every(({ status }) => status !== 'pending');
    while (!settled()) {
      crashed = false;
      run.outbox.attach('test', courier(send), new AbortController().signal);
      await expect.poll(() => crashed || settled(), { interval: 1 }).toBe(true);
      await run.kernel.stop();
      run = await open(run.home);
    }

    expect(arrived).toEqual([...new Set(arrived)].toSorted((a, b) => a.localeCompare(b)));
    const told = await notices(run.outbox);
    for (const { id, status } of run.outbox.deliveries('t')) {
      if (status === 'delivered') expect(arrived).toEqual(expect.arrayContaining(id.split(' ')));
      expect(told.filter((text) => text.includes(id))).toHaveLength(status === 'delivered' ? 0 : 1);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a platform that drops repeats gets an unsure piece again, under the same id', async () => {
  const { outbox } = await open();
  const ids = [];
  outbox.attach(
    'test',
    courier(async ({ id }) => expect(ids.push(id)).toBe(2), true),
    new AbortController().signal,
  );
  outbox.post({ id: 'a', to, text: 'one', turn: 't' });
  await expect.poll(() => outbox.deliveries('t')[0].status).toBe('delivered');
  expect(ids).toEqual(['a/0', 'a/0']);
});

test('stale outputs are dropped with one notice, and a fresh one behind them is sent', async () => {
  const { outbox } = await open();
  for (let index = 0; index < 110; index++) outbox.post({ id: `old${index}`, to, text: 'old', expiresAt: 1 });
  outbox.post({ id: 'new', to, text: 'new' });
  outbox.post({ id: 'new', to, text: 'repeat' });

  const arrived = [];
  outbox.attach(
    'test',
    courier(async ({ text }) => arrived.push(text)),
    new AbortController().signal,
  );
  await outbox.flush();
  expect(arrived).toEqual(['new']);
  expect(await notices(outbox)).toEqual([
    expect.stringContaining('110 messages to test chat 1 were not delivered'),
  ]);
});

test('an output that goes stale after its send was cut off is reported as doubtful, not as undelivered', async () => {
  const first = await open();
  const sending = Promise.withResolvers<void>();
  first.outbox.attach(
    'test',
    courier(() => (sending.resolve(), new Promise(() => {}))),
    new AbortController().signal,
  );
  first.outbox.post({ id: 'question', to, text: 'May?' });
  await sending.promise;
  (await first.kernel.find('store')).run('UPDATE outbox_outputs SET expires_at = 1');
  await first.kernel.stop();

  const { outbox } = await open(first.home);
  expect(await notices(outbox)).toEqual([expect.stringContaining('test chat 1 may not have arrived')]);
});

test('a chat that is held up does not hold up another', async () => {
  const { outbox } = await open();
  const arrived = [];
  let ready = false;
  const send = async (piece) => {
    if (piece.to.chat === '1' && !ready) throw notSent('when-ready', 'no token');
    arrived.push(piece.text);
  };
  outbox.attach('test', courier(send), new AbortController().signal);
  outbox.post({ id: 'a', to, text: 'held' });
  outbox.post({ id: 'b', to: { ...to, chat: '2' }, text: 'free' });
  await outbox.flush();
  expect(arrived).toEqual(['free']);

  ready = true;
  outbox.wake('test');
  await outbox.flush();
  expect(arrived).toEqual(['free', 'held']);
});
