import { cap, repair } from '@claw/core/lib/engine';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dropOldToolOutputs } from '../src/old-outputs.ts';

const text = fc.constantFrom('', ' ', 'a', 'some words '.repeat(40));
const id = fc.constantFrom('1', '2', '3');
const call = (callId) => ({ id: callId, name: 'read', arguments: '{}' });
const message = fc.oneof(
  fc.record({ role: fc.constant('user'), text }),
  fc.record({ role: fc.constant('assistant'), text, calls: fc.uniqueArray(id).map((ids) => ids.map(call)) }),
  fc.record({ role: fc.constant('tool'), text, callId: id }),
);

test('any history, however damaged or squeezed, becomes one that a provider accepts', () => {
  const property = fc.property(fc.array(message, { maxLength: 12 }), fc.nat(400), (stored, budget) => {
    const messages = repair(dropOldToolOutputs(stored, budget));
    expect(messages[0]?.role ?? 'user').toBe('user');

    let owed = [];
    for (const [index, each] of messages.entries()) {
      if (each.role === 'tool') {
        expect(each.callId).toBe(owed.shift());
        continue;
      }
      expect(owed).toEqual([]);
      owed = each.role === 'assistant' ? each.calls.map((made) => made.id) : [];
      expect(each.text.trim() !== '' || owed.length > 0).toBe(true);
      if (each.role === 'user') expect(messages[index - 1]?.role).not.toBe('user');
    }
    expect(owed).toEqual([]);

    const said = (list) =>
      list.flatMap((each) => (each.role === 'user' ? each.text.split(/\s+/) : [])).filter(Boolean);
    expect(said(messages)).toEqual(said(stored));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('capped text is well formed, and the whole is saved', () => {
  const property = fc.property(
    fc.string({ unit: 'grapheme', size: 'medium' }),
    fc.integer({ min: 10, max: 80 }),
    (whole, limit) => {
      let saved;
      const capped = cap(whole, limit, (given) => ((saved = given), { path: '/full.txt' }));
      expect(capped.isWellFormed()).toBe(true);
      expect(whole.length > limit ? saved : capped).toBe(whole);
    },
  );
  fc.assert(property, { seed: 1 });
});
