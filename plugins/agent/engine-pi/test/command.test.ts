import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandLine } from '../src/command.ts';

const paths = { extension: '/claw.ts', session: '/own.jsonl' };
const line = (command, body = 'hi') =>
  commandLine(command, { Body: body, BodyStripped: body, SessionId: 'id' }, paths);
const OURS = ['--mode', 'rpc', '--extension', '/claw.ts', '--no-context-files', '--model', 'claw/agent'];

test('the mode is always rpc, and claw adds a model and a session unless the command has its own', () => {
  expect(line(['pi'])).toEqual(['pi', ...OURS, '--session', '/own.jsonl']);
  expect(line(['tau', '--mode', 'json', '--session', '/s/{{SessionId}}.jsonl', '--mode=text'])).toEqual([
    'tau',
    '--session',
    '/s/id.jsonl',
    ...OURS,
  ]);
  expect(line(['pi', '--model', 'a/b', '--no-session'])).toEqual([
    'pi',
    '--model',
    'a/b',
    '--no-session',
    ...OURS.slice(0, 5),
  ]);
});

test('a message is never the first argument, where pi would take it for a command', () => {
  expect(line(['pi', '{{Body}}', '--no-session'], 'update')).toEqual([
    'pi',
    ...OURS,
    'update',
    '--no-session',
  ]);
  expect(line(['pi', '--name', '{{Body}}', '--no-session']).slice(0, 3)).toEqual(['pi', '--name', 'hi']);
  expect(() => line(['{{Body}}'])).toThrow('cannot hold a placeholder');
});

test('any message is one argument that is neither a flag nor a file, and is filled in once', () => {
  const piece = fc.constantFrom(
    '-',
    '@',
    '--mode',
    '--model',
    '{{SessionId}}',
    '{{Body}}',
    '$&',
    "'",
    ' ',
    '~/',
    'a\n',
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const body = pieces.join('');
      const expected = /^[-@]/.test(body) ? ` ${body}` : body;
      expect(line(['pi', '--no-session', '{{BodyStripped}}'], body)).toEqual([
        'pi',
        '--no-session',
        expected,
        ...OURS,
      ]);
    }),
    { seed: 1 },
  );
});

test('a message that no argument could hold is shortened', () => {
  expect(line(['pi', '{{Body}}'], `a\0${'b'.repeat(200_000)}`).at(-1)).toMatch(/^ab{7000,8000}…$/);
});
