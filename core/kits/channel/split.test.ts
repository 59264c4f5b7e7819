import { splitMarkdown } from '@claw/core/lib/split';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const seeded = { seed: 7, numRuns: 300 };
const family = '👨‍👩‍👧‍👦';
const squeezed = (text) => text.replaceAll(/\s/g, '');
const visible = (markdown) => markdown.replaceAll(/\[|\]\([^)]*\)/g, '').length;

test('text that fits is one piece, and blank text is none', () => {
  expect(splitMarkdown('Hello, **you**.', 20)).toEqual(['Hello, **you**.']);
  expect(splitMarkdown(' \n\t\n', 20)).toEqual([]);
});

test.each([
  ['paragraph', 'One two three.\n\nFour.\nFive six seven', ['One two three.', 'Four.\nFive six seven']],
  ['line', 'One two three\nFour. Five six seven', ['One two three', 'Four. Five six seven']],
  ['sentence', 'One two three. Four five six seven', ['One two three.', 'Four five six seven']],
  ['word', 'One two three four fivefold six', ['One two three four', 'fivefold six']],
  ['Chinese sentence', `${'字'.repeat(15)}。${'字'.repeat(15)}`, [`${'字'.repeat(15)}。`, '字'.repeat(15)]],
])('a cut prefers the end of a %s', (_, text, pieces) => {
  expect(splitMarkdown(text, 24)).toEqual(pieces);
  expect(splitMarkdown(text.replaceAll('\n', '\r\n'), 24)).toEqual(pieces);
});

test('a code block that fits a piece moves there whole', () => {
  const block = '```js\none();\n\ntwo();\n```';
  expect(splitMarkdown(`Here is the code:\n${block}`, 34)).toEqual(['Here is the code:', block]);
});

test('a longer code block is closed and reopened, and keeps its indentation', () => {
  expect(splitMarkdown('````py\nif a:\n    one()\n    two()\n```\n````\nDone.', 32)).toEqual([
    '````py\nif a:\n    one()\n````',
    '````py\n    two()\n```\n````\nDone.',
  ]);
});

test('one very long line of code is cut inside its fence', () => {
  const pieces = splitMarkdown(`\`\`\`\n${'x'.repeat(1000)}\n\`\`\``, 108);
  expect(pieces).toEqual(Array(10).fill(`\`\`\`\n${'x'.repeat(100)}\n\`\`\``));
});

test('code in a list or a quote is still code after a cut', () => {
  const lines = (margin) =>
    ['```', 'first line', 'second line', '```'].map((line) => margin + line).join('\n');
  expect(splitMarkdown(`1. Run:\n${lines('    ')}`, 40).at(-1)).toBe('```\nsecond line\n```');
  expect(splitMarkdown(lines('> '), 30)).toEqual([
    '> ```\n> first line\n> ```',
    '> ```\n> second line\n> ```',
  ]);
});

test('the rest of a nested item does not turn into code, and indented code stays code', () => {
  expect(splitMarkdown('1. Open the file.\n\n    - Read *it*.\n\n    Close it.', 30)).toEqual([
    '1. Open the file.',
    '- Read *it*.\n\nClose it.',
  ]);
  expect(splitMarkdown('Run this for me:\n\n    ls *.md *.ts', 20)).toEqual([
    'Run this for me:',
    '    ls *.md *.ts',
  ]);
});

test('long emphasis and quotes are closed and reopened', () => {
  expect(splitMarkdown('> **one two _three four five six seven_ eight**', 26)).toEqual([
    '> **one two _three four_**',
    '> **_five six seven_**',
    '> **eight**',
  ]);
});

test('each piece of a table has its header', () => {
  const head = '| a | b |\n|---|---|\n';
  const rows = ['| 1 | one |', '| 2 | two |', '| 3 | six |'];
  expect(splitMarkdown(head + rows.join('\n'), 44)).toEqual([
    `${head}${rows[0]}\n${rows[1]}`,
    head + rows[2],
  ]);
});

test('the limit applies to what the platform counts', () => {
  const link = `[a b](https://example.com/${'x'.repeat(30)})`;
  expect(splitMarkdown(`See ${link} now`, 40, visible)).toEqual([`See ${link} now`]);
  const bytes = (text) => Buffer.byteLength(text);
  expect(splitMarkdown('é'.repeat(10), 10, bytes)).toEqual(['ééééé', 'ééééé']);
});

test('a limit that holds no character is refused', () => {
  expect(() => splitMarkdown('😀😀', 1)).toThrow('too small');
});

test('emoji, links and inline markup that fit a piece are never cut', () => {
  const atoms = [
    family,
    '🇳🇴',
    'é',
    '[a link](https://a.example/x_(y))',
    '**in bold**',
    '`a * b`',
    '~~so not~~',
  ];
  const parts = fc.array(
    fc.tuple(fc.constantFrom('word', ...atoms), fc.constantFrom(' ', '\n', '\n\n', '. ')),
    {
      size: 'medium',
    },
  );
  fc.assert(
    fc.property(parts, fc.integer({ min: 36, max: 120 }), (pairs, limit) => {
      const text = pairs.flat().join('');
      const pieces = splitMarkdown(text, limit);
      expect(squeezed(pieces.join(''))).toBe(squeezed(text));
      for (const atom of atoms) expect(pieces.join('|').split(atom).length).toBe(text.split(atom).length);
    }),
    seeded,
  );
  expect(splitMarkdown(family.repeat(5), 25)).toEqual([family.repeat(2), family.repeat(2), family]);
});

test('whatever the text, pieces fit, are well formed and not blank, and hold all of it in order', () => {
  const marks = [
    '*',
    '**',
    '_',
    '`',
    '```',
    '\n```\n',
    '~~',
    '[',
    '](',
    ')',
    '|',
    '\n|-|\n',
    '> ',
    '- ',
    '\\',
  ];
  const part = fc.oneof(
    fc.constantFrom(...marks, ' ', '    ', '\n', family, '\u0301'),
    fc.string({ unit: 'grapheme' }),
  );
  const measures = fc.constantFrom(undefined, visible, (text) => Buffer.byteLength(text));
  fc.assert(
    fc.property(
      fc.array(part, { size: 'medium' }),
      fc.integer({ min: 4, max: 80 }),
      measures,
      (parts, limit, measure) => {
        const pieces = splitMarkdown(parts.join(''), limit, measure);
        for (const piece of pieces) {
          expect(measure?.(piece) ?? piece.length).toBeLessThanOrEqual(limit);
          expect(piece.trim()).not.toBe('');
          expect(piece.isWellFormed()).toBe(true);
        }
        const sent = pieces.join('');
        let place = 0;
        const lost = Array.from(squeezed(parts.join(''))).find(
          (point) => !(place = sent.indexOf(point, place) + 1),
        );
        expect(lost).toBeUndefined();
      },
    ),
    seeded,
  );
});

test.each([
  'word ',
  'x',
  '*a ',
  '*',
  '[',
  '[a](',
  '`',
  '` ``',
  '> ',
  '\u0301',
  '```\n',
  '|-|\n',
  ' ',
  '<',
  '-',
])('a long run of %j is measured only a few times over', (unit) => {
  const text = `a|\n${unit.repeat(200_000 / unit.length)}z`;
  let measured = 0;
  const pieces = splitMarkdown(text, 4096, (piece) => ((measured += piece.length), piece.length));
  expect(pieces.at(-1)).toMatch(/z$/);
  expect(measured).toBeLessThan(text.length * 10);
});
