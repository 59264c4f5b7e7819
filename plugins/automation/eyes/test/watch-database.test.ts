import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WatchDatabase } from '../src/watch-database.ts';

const routes = ['a', 'b'].map((handler) => ({ detector: 'd', handler }));
const watch = { id: 'w', definition: { name: 'w', routes } } as never;
const step = fc.oneof(
  fc.record({
    sizes: fc.array(fc.constantFrom(1, 9000, 30_000), { maxLength: 4 }),
    drivers: fc.constantFrom(1, 2),
  }),
  fc.constantFrom('dies after the claim', 'dies after the run is stored', 'hands over'),
);

test('wherever the gateway dies, and if the daemon sees the same change, each handler gets each event once and in order', () => {
  const database = new WatchDatabase(join(tempDir(), 'journal.sqlite'));
  const property = fc.property(fc.array(step, { maxLength: 10 }), (steps) => {
    database.save(watch, new Map([['d', 0]]));
    const runs = new Map();
    let count = 0;
    function handOver(how) {
      const batch = database.claim('w');
      if (!batch || how === 'dies after the claim') return;
      if (!runs.has(batch.input)) runs.set(batch.input, batch);
      if (how === 'hands over') database.markHandedOver('w', batch.input);
    }
    function see({ sizes, drivers }) {
      const baseline = database.baseline('w', 'd');
      const events = sizes.map((size) => ({ type: 'file.created', number: count++, path: 'x'.repeat(size) }));
      for (let driver = 0; driver < drivers; driver++)
        database.advance(watch, baseline, { state: count, events });
    }

    for (const each of steps) {
      if (typeof each === 'string') handOver(each);
      else see(each);
    }
    while (database.countWaiting('w') > 0) handOver('hands over');
    database.remove('w');
    for (const name of ['a', 'b']) {
      const events = [...runs.values()].flatMap((batch) => (batch.handler === name ? batch.events : []));
      expect(events.map(({ number }) => number)).toEqual([...Array(count).keys()]);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 30 });
  database.close();
});
