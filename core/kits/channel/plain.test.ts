import { expect, test } from 'vitest';
import { plainText } from './plain.ts';

test.each([
  ['# Plan\n\n**Bold**, _soft_ and `a*b` &amp; \\*', 'Plan\n\nBold, soft and a*b & *'],
  [
    '[docs](https://a.example/x_y) https://b.example www.c.example',
    'docs (https://a.example/x_y) https://b.example www.c.example',
  ],
  ['- a\n  - b\n- [x] c', '• a\n   • b\n☑ c'],
  ['3. Run:\n   ```sh\n   ls\n     -l\n   ```', '3. Run:\nls\n  -l'],
  ['> one\n> two', '> one\n> two'],
  ['| a | bb |\n|---|--:|\n| **ccc** | 1 |', 'a    bb\n---  --\nccc   1'],
  ['```\n```', '```\n```'],
])('%j reads well as plain text', (markdown, text) => {
  expect(plainText(markdown)).toBe(text);
});
