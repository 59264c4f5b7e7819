import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commentOutLines } from '../src/file-parts.ts';
import { parseGitSettings, judgeSetting } from '../src/git-settings.ts';

const pieces = [
  '[core]',
  '[A.b]',
  '[r "x\\"]"]',
  '\n',
  '\n',
  '\r\n',
  '\nkey = ',
  '\nKey=',
  ' k',
  'v',
  ' ',
  '\t',
];
const marks = ['"', '"a;b"', '\\\n', '\\\r\n', '\\\\', '\\n', '\\', '#', ';', '=', '['];
const texts = fc
  .array(fc.constantFrom(...pieces, ...pieces, ...marks), { maxLength: 14, size: 'max' })
  .map((parts) => `[s]\nk = ${parts.join('')}`);
/** Versions of git differ in the white space that they keep inside a value. */
const pairs = (settings) => settings.map(({ key, value }) => [key, value.replaceAll('\t', ' ')]);

test('settings are read as git reads them, or not at all', ({ skip }) => {
  skip(spawnSync('git', ['--version']).status !== 0 && !process.env.CI, 'needs git');
  const read = fc.sample(texts, { seed: 15, numRuns: 400 }).filter((text) => parseGitSettings(text));
  expect(read.length).toBeGreaterThan(100);
  for (const input of read) {
    const { stdout, status } = spawnSync('git', ['config', '-f', '-', '-lz'], { input, encoding: 'utf8' });
    const listed = Array.from(stdout.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g), ([, key, value = 'true']) => ({
      key,
      value,
    }));
    expect([input, status, pairs(parseGitSettings(input))]).toEqual([input, 0, pairs(listed)]);
  }
});

test('turning one setting into a comment leaves exactly the others', () => {
  const property = fc.property(texts, fc.nat(), (text, pick) => {
    const settings = parseGitSettings(text);
    fc.pre(!!settings);
    const at = pick % settings.length;
    expect(pairs(parseGitSettings(commentOutLines(text, [settings[at]])))).toEqual(
      pairs(settings.toSpliced(at, 1)),
    );
  });
  fc.assert(property, { seed: 15, numRuns: 1000 });
});

test('only listed keys and plain addresses are harmless', () => {
  const verdict = (line) => judgeSetting({ key: line.split('=')[0], value: line.split('=')[1] });
  const harmless = [
    'user.name=Ann',
    'remote.a.b.url=git@example.com:a/b',
    'remote.a.url=https://example.com/a',
  ];
  const others = [
    'core.pager=less',
    'alias.st=status',
    'remote.a.uploadpack=x',
    'remote.a.url=ext::sh',
    'remote.a.url=helper://x',
    'remote.a.url=ssh://-oProxyCommand',
    'submodule.a.update=!x',
    'diff.a.textconv=x',
    'new.setting=1',
  ];
  expect([...harmless, ...others].filter((line) => verdict(line) !== false)).toEqual(harmless);
});
