import { expect, test } from 'vitest';
import { columns } from '../../lib/format.ts';
import { toPlainText } from './markdown.ts';

test.each([
  ['# Plan\n\n**Bold**, _soft_ and `a*b` &amp; \\*', 'Plan\n\nBold, soft and a*b & *'],
  [
    '[docs](https://a.example/x_y) https://b.example www.c.example',
    'docs (https://a.example/x_y) https://b.example www.c.example',
  ],
  ['- a\n  - b\n- [x] c', '• a\n   • b\n☑ c'],
  ['3. Run:\n   ```sh\n   ls\n     -l\n   ```', '3. Run:\nls\n  -l'],
  ['- a\n  > b\n  >\n  > > c', '• a\n   > b\n   > \n   > > c'],
  ['![](https://a.example/x) <ann@a.example>', 'https://a.example/x ann@a.example'],
  ['> one\n> two', '> one\n> two'],
  ['| a | bb |\n|---|--:|\n| **ccc** | 1 |', 'a    bb\n---  --\nccc   1'],
  ['```\n```', '```\n```'],
])('%j reads well as plain text', (markdown, text) => {
  expect(toPlainText(markdown)).toBe(text);
});

test('Chinese text, emoji and accents line up, in a chat and in a terminal', () => {
  const cells = ['東京', '👩‍👩‍👧', 'e\u0301', 'Oslo'];
  const lines = ['東京  1', '👩‍👩‍👧    1', 'e\u0301     1', 'Oslo  1'];
  const table = `| a | n |\n|---|---|\n${cells.map((cell) => `| ${cell} | 1 |`).join('\n')}`;
  expect(toPlainText(table).split('\n').slice(2)).toEqual(lines);
  expect(columns(cells.map((cell) => [cell, '1'])).split('\n')).toEqual(lines);
});
