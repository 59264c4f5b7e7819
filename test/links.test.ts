import { spawnSync } from 'node:child_process';
import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { ROOT } from './support/home.ts';

const PAGES = ['{README,CHANGELOG}.md', 'docs/**/*.md', '{core,cli,registry,skills,plugins/*/*}/README.md'];

function tokensOf(page, ...types) {
  const found = [];
  void marked.walkTokens(marked.lexer(readFileSync(join(ROOT, page), 'utf8')), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** As GitHub makes them. */
const anchorsOf = (page) =>
  tokensOf(page, 'heading').map(({ text }) =>
    text
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );

function resolves({ page, href }) {
  const [path, anchor] = decodeURI(href).split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

test('every relative link in the manual leads to a file, and to a heading if it names one', () => {
  const links = globSync(PAGES, { cwd: ROOT })
    .flatMap((page) => tokensOf(page, 'link', 'image').map(({ href }) => ({ page, href })))
    .filter(({ href }) => !URL.canParse(href));
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter((link) => !resolves(link))).toEqual([]);
});

test('the reference pages match the source', () => {
  const { status, stderr } = spawnSync(process.execPath, [
    join(ROOT, 'cli/scripts/reference/main.ts'),
    '--check',
  ]);
  expect(status, String(stderr)).toBe(0);
});
