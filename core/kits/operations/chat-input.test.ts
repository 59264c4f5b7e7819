import { T } from '@claw/core/manifest';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readChatInput } from './chat-input.ts';

const flags = {
  at: T.Optional(T.String()),
  maxTries: T.Optional(T.Integer()),
  tag: T.Optional(T.Array(T.String())),
  loud: T.Optional(T.Boolean()),
};
const add = { description: 'Add', input: T.Object({ text: T.String(), ...flags }), positional: ['text...'] };
const move = {
  description: 'Move',
  input: T.Object({ id: T.String(), place: T.Optional(T.Integer()), ...flags }),
  positional: ['id', 'place'],
};

test.each([
  [`--at "in 2h" Don't forget`, { at: 'in 2h', text: `Don't forget` }],
  ['Call Ada —at “in 2h” --loud', { at: 'in 2h', loud: true, text: 'Call Ada' }],
  [
    '--at="in 2h" --max-tries=3 --tag a --tag b "Call Ada"',
    { at: 'in 2h', maxTries: 3, tag: ['a', 'b'], text: 'Call Ada' },
  ],
  ['Say "hi"  to\nthe --force flag', { text: 'Say "hi"  to\nthe --force flag' }],
  ['"--loud"', { text: '--loud' }],
])('%j is read as its input', (text, input) => {
  expect(readChatInput('note add', add, text)).toEqual(input);
});

test.each([
  ['', 'The id is missing.'],
  ['a 1 more', 'That has too many words.'],
  ['a --soon', '--soon is not an option.'],
  ['a --at', '--at needs a value.'],
  ['a --loud=no', '--loud takes no value.'],
])('%j is refused with the usage', (text, problem) => {
  expect(() => readChatInput('note move', move, text)).toThrow(
    `${problem} Write \`/note move <id> [place] [--at VALUE]`,
  );
});

test('text of several words, with no flag in it, arrives as it was typed', () => {
  const piece = fc.constantFrom('a', 'é', '"', "'", '“', '”', ' ', '\n', '-', '--', '—', '=', '\\', '😀');
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const text = `first ${pieces.join('')} last`;
      expect(readChatInput('note add', add, text)).toEqual({ text });
    }),
    { seed: 16, numRuns: 500 },
  );
});
