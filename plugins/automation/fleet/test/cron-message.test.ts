import fc from 'fast-check';
import { join } from 'shlex';
import { expect, test } from 'vitest';
import { parseCronMessage } from '../src/cron-message.ts';

const word = fc.string({ unit: fc.constantFrom(...`ab -;|&<>$()?'"%#é`.split('')), maxLength: 8 });

test('quoted paths and options reach the script as they were written', () => {
  const property = fc.property(word, fc.array(word, { maxLength: 3 }), (name, values) => {
    const path = `scripts/${name}.py`;
    const args = values.map((value) => `--key=${value}`);
    const command = parseCronMessage(`run python3 ${join([path, ...args])}`, [path]);
    expect(command).toEqual({ interpreter: ['python3'], path, args });
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('an operator after the script is refused, with or without spaces', () => {
  const operator = fc.constantFrom(';', '|', '&', '&&', '>', '>>', '<', '$(', '`');
  const space = fc.constantFrom('', ' ', '\n');
  const property = fc.property(space, operator, word, (gap, syntax, rest) => {
    const message = `run python3 scripts/a.py${gap}${syntax}${rest}`;
    expect(() => parseCronMessage(message, ['scripts/a.py'])).toThrow('without a shell');
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ['run scripts/digest.py', ['python3'], []],
  ['python3 scripts/digest.py --days 7', ['python3'], ['--days', '7']],
  ['run uv run scripts/digest.py', ['uv', 'run'], []],
  ['run claw flow run scripts/digest.py', ['claw', 'flow', 'run'], []],
])('"%s" is a script job', (message, interpreter, args) => {
  const path = 'scripts/digest.py';
  expect(parseCronMessage(message, [path])).toEqual({ interpreter, path, args });
});

test.each(['Run the numbers on our groceries', 'run python3 scripts/digest.py and sum it up'])(
  '"%s" is a task for the agent',
  (message) => expect(parseCronMessage(message, ['scripts/digest.py'])).toBeUndefined(),
);
