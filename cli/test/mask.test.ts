import { clip, oneLine } from '@claw/core/lib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SecretMask } from '../src/mask.ts';

const KEY = 'sk-proj-Qw7+Er8/Ty9"Ui0\\Op1 As2s';

function maskOf(...values) {
  const mask = new SecretMask();
  for (const [index, value] of values.entries()) mask.add(`KEY${index}`, value);
  return mask;
}

test('a secret is masked in JSON, in a URL and on one line', () => {
  const value = `${KEY}\nsecond line`;
  const spelled = [JSON.stringify(value), `?key=${encodeURIComponent(value)}`, oneLine(value, 100)];
  expect(spelled.map((text) => maskOf(value).apply(text))).toEqual([
    '"[secret KEY0]"',
    '?key=[secret KEY0]',
    '[secret KEY0]',
  ]);
});

test('what a cut leaves of a secret is masked, and a start that many keys share is not', () => {
  const mask = maskOf(KEY);
  for (let kept = 12; kept < KEY.length; kept++) {
    expect(mask.apply(`${clip(`Key: ${KEY}.`, kept + 6)} Next`)).toBe('Key: [secret KEY0]… Next');
    expect(mask.apply(`Last: …${KEY.slice(-kept)}.`)).toBe('Last: …[secret KEY0].');
  }
  expect(mask.apply('Keys look like sk-proj-… here')).toBe('Keys look like sk-proj-… here');
});

test('a part of a key is masked wherever it stands, and words that a secret shares with other text are not', () => {
  const key = 'ghp_r8Kd2LqZx7VbN4mWc9TyH3sJ6fPa1GeU5oXi';
  const hook = 'https://hooks.example.com/services/workflows/T04Zq81LbX7c';
  const mask = maskOf(key, hook, 'claude-sonnet-4-5-20250929', '/home/ann/projects/WebSite2');
  expect(mask.apply(`${key.slice(0, 22)}\n${key.slice(22)}`)).toBe('[secret KEY0]\n[secret KEY0]');
  const ordinary =
    'https://hooks.example.com/services/workflows/ claude-sonnet-4-6 /home/ann/projects/WebSite3';
  expect(mask.apply(ordinary)).toBe(ordinary);
});

test('a stream is masked as its whole text is, wherever its pieces end', () => {
  const mask = maskOf(KEY, `${KEY}-and-more`, 'abababab');
  const words = fc.constantFrom(KEY, '-and-more', 'ab', 'abababab', 's', ' ', KEY.slice(0, 9));
  const streams = fc.property(fc.array(words), fc.integer({ min: 1, max: 40 }), (parts, size) => {
    const text = parts.join('');
    let [seen, rest] = ['', ''];
    for (let at = 0; at < text.length; at += size) {
      const { shown, held } = mask.applySoFar(rest + text.slice(at, at + size));
      [seen, rest] = [seen + shown, held];
    }
    expect(seen + mask.apply(rest)).toBe(mask.apply(text));
  });
  fc.assert(streams, { seed: 1, numRuns: 300 });
  expect(mask.applySoFar('Hello, wor')).toEqual({ shown: 'Hello, wor', held: '' });
});
