import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CommandOutput } from '../src/output.ts';

const SECRET = 'XYZ-123-XYZ';
const redact = (text) => text.replaceAll(SECRET, '[secret]').replaceAll('two words', '[phrase]');

test('however output is split and polled, it reads as the whole would, masked', () => {
  const texts = fc.array(fc.constantFrom(SECRET, 'ab', ' ', '\n', 'é')).map((parts) => parts.join(''));
  const property = fc.property(texts, fc.array(fc.tuple(fc.nat(9), fc.boolean())), (text, steps) => {
    const output = new CommandOutput(redact);
    let [at, seen] = [0, ''];
    for (const [length, polls] of steps) {
      output.add(text.slice(at, (at += length)));
      if (polls) seen += output.take(false);
    }
    output.add(text.slice(at));
    expect(seen + output.take(true)).toBe(redact(text));
  });
  fc.assert(property, { seed: 63 });
});

test('the rest of a secret with a space in it is masked in the next poll', () => {
  const output = new CommandOutput(redact);
  output.add('two ');
  output.take(false);
  output.add('words\n');
  expect(output.take(false)).toBe('[phrase]\n');
});

test('endless output keeps its start and its end, and no cut shows part of a secret', () => {
  const output = new CommandOutput(redact);
  const text = `first ${`${SECRET} `.repeat(500_000)}last`;
  for (let at = 0; at < text.length; at += 65_521) output.add(text.slice(at, at + 65_521));
  const kept = output.take(true);
  expect(kept).toMatch(/^first [^XYZ-]*characters were dropped[^XYZ-]*last$/);
  expect(kept.length).toBeLessThan(1_400_000);
});
