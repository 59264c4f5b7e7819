import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isCommandGranted, suggestCommandGrant, splitPlainCommand } from '../src/command-grants.ts';
import { OwnerPrograms } from '../src/programs.ts';

test('a command that counts as plain is, to bash, exactly its words', () => {
  const unit = fc.constantFrom(...`aaab  ''""-=/;&|<>$\`(){}*?~#!\\\n\t\r`.split(''));
  const commands = fc.sample(fc.string({ unit, maxLength: 7 }), { seed: 4, numRuns: 20_000 });
  const plain = [...new Set(commands.map((rest) => `show ${rest}`))].filter((command) =>
    splitPlainCommand(command),
  );
  expect(plain.length).toBeGreaterThan(200);

  const script = `show() { printf '[%s]' show "$@"; echo; }\n${plain.join('\n')}\n`;
  const printed = execFileSync('bash', ['--norc'], { input: script, encoding: 'utf8', cwd: tempDir() });
  const unquoted = (word) => word.replaceAll(/'([^']*)'|"([^"]*)"/g, '$1$2');
  const expected = plain.map((command) =>
    splitPlainCommand(command)
      .map((word) => `[${unquoted(word)}]`)
      .join(''),
  );
  expect(printed.trimEnd().split('\n')).toEqual(expected);
});

test('"always" is not on offer where it would run what the agent wrote', () => {
  const folder = tempDir();
  mkdirSync(join(folder, 'bin'));
  writeFileSync(join(folder, 'bin/tool'), '', { mode: 0o755 });
  const programs = new OwnerPrograms([folder]);
  const offer = (command) => suggestCommandGrant(command, folder, programs)?.value;

  expect(['uname -a', 'date show now -u'].map(offer)).toEqual(['uname -a', 'date show now']);
  const risky = [
    'node x.js',
    '/bin/sh x',
    'env date',
    'git status',
    'A=1 date',
    'bin/tool',
    `${folder}/bin/tool`,
    'date --file=bin/tool',
    'date > x',
  ];
  expect(risky.filter(offer)).toEqual([]);
  expect(isCommandGranted('bin/tool', [{ kind: 'command', value: 'bin/tool' }], programs)).toBe(false);
  expect(isCommandGranted('date', [{ kind: 'command', value: 'date;' }], programs)).toBe(false);
});
