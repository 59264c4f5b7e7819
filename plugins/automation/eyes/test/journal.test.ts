import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Journal } from '../src/journal.ts';

const step = fc.oneof(
  fc.record({ sizes: fc.array(fc.constantFrom(1, 9000, 30_000), { maxLength: 4 }) }),
  fc.constantFrom('dies after the claim', 'dies after the inbox', 'delivers'),
);

test('wherever the gateway dies, each event enters the inbox once and in order for each handler', () => {
  const journal = new Journal(join(tempDir(), 'journal.sqlite'));
  const property = fc.property(fc.array(step, { maxLength: 10 }), (steps) => {
    journal.save({ id: 'w', definition: { name: 'w' } } as never, new Map([['d', 0]]));
    const inbox = new Map();
    let count = 0;
    function deliver(how) {
      const batch = journal.claim('w');
      if (!batch || how === 'dies after the claim') return;
      if (!inbox.has(batch.input)) inbox.set(batch.input, batch);
      if (how === 'delivers') journal.delivered('w', batch.input);
    }
    function see(sizes) {
      const events = sizes.map((size) => ({ type: 'file.created', number: count++, path: 'x'.repeat(size) }));
      journal.advance(journal.cursors()[0], { state: count, events }, () => ['a', 'b']);
    }

    for (const each of steps) {
      if (typeof each === 'string') deliver(each);
      else see(each.sizes);
    }
    while (journal.waiting('w') > 0) deliver('delivers');
    journal.remove('w');
    for (const name of ['a', 'b']) {
      const events = [...inbox.values()].flatMap((batch) => (batch.handler === name ? batch.events : []));
      expect(events.map(({ number }) => number)).toEqual([...Array(count).keys()]);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 30 });
  journal.close();
});
