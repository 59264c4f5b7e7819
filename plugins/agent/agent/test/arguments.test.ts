import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ROOT } from '../../../../test/support/home.ts';
import { quickHomeWithModel } from '../../../../test/support/in-process.ts';
import { toolResults } from '../../../../test/support/script.ts';
import { fitToSchema, parseArguments } from '../src/arguments.ts';

const properties = {
  count: { type: 'integer' },
  all: { type: 'boolean' },
  label: { type: 'string' },
  maxWait: { type: 'number' },
  mode: { type: 'string', enum: ['fast', 'slow'] },
  tags: { type: 'array', items: { type: 'string' } },
  point: { type: 'object', properties: { x: { type: 'number' } } },
};
const parameters = { type: 'object', properties };

async function resultsOf(calls) {
  const { home, model } = await quickHomeWithModel();
  await home.install(
    'echo',
    { contributes: { tools: { echo_back: { description: 'Echoes.', parameters } } } },
    `export default (ctx) => ctx.add('tools', 'echo_back', (args) => JSON.stringify(args));`,
  );
  model.script(calls);
  await home.run('ask', 'Go');
  return toolResults(model.requests[1]).map((text) => text.split('\n')[0]);
}

test('a call whose meaning is certain runs, however it is spelt or typed', async () => {
  const cases = [
    [
      'echo_back',
      { count: '2', all: 'True', tags: '["a"]', point: '{"x":"1.5"}' },
      { count: 2, all: true, tags: ['a'], point: { x: 1.5 } },
    ],
    ['Echo-Back', { max_wait: '3', mode: 'FAST', tags: 'one' }, { maxWait: 3, mode: 'fast', tags: ['one'] }],
    ['functions.echo_back', { count: '', all: null, label: 7 }, { label: '7' }],
    ['echo_back', '{"label":731904558120345671}', { label: '731904558120345671' }],
    ['echo_back', JSON.stringify('{"label":"007"}'), { label: '007' }],
    ['tools', { name: 'echo_back', arguments: '{"count":1}' }, { count: 1 }],
    ['tools', { name: 'echo_back', count: 4 }, { count: 4 }],
  ];
  const results = await resultsOf(cases.map(([name, args]) => [name, args]));
  expect(results.map((text) => JSON.parse(text))).toEqual(cases.map(([, , meant]) => meant));
});

test("a tool's name alone is a look-up", async () => {
  expect(await resultsOf([['tools', { name: 'echo_back' }]])).toEqual(['Found: echo_back.']);
});

test('any other is refused with the fix', async () => {
  const unclear = [
    { count: '2.5' },
    { count: '1,000' },
    { all: 'maybe' },
    { tags: 'a, b' },
    { mode: 'quick' },
    { colour: 1 },
  ];
  const results = await resultsOf(
    [...unclear, '{"count":731904558120345671}'].map((args) => ['echo_back', args]),
  );
  expect(results).toEqual([
    ...unclear.map(() => expect.stringMatching(/did not run.*Its schema is/)),
    expect.stringContaining('731904558120345671 has more digits'),
  ]);
});

test('an MCP server gets every digit of a large number', async () => {
  const { home, model } = await quickHomeWithModel();
  const log = join(home.userHome, 'calls.log');
  await home.run(
    'mcp',
    'add',
    '--yes',
    'notes',
    '--',
    process.execPath,
    join(ROOT, 'test/fakes/mcp-stdio.js'),
    log,
    '1',
  );
  model.script([['tools', '{"name":"mcp__notes__report_0","arguments":{"year":731904558120345671}}']]);
  await home.run('ask', 'Delete that note');
  expect(toolResults(model.requests[1])).toEqual(['report_0 {"year":731904558120345671}']);
  expect(model.requests[1].messages[2].tool_calls[0].function.arguments).toContain('731904558120345671');
});

test('right arguments stay as they are, and come back from a server that turns every value into text', () => {
  const right = fc.record(
    {
      count: fc.integer(),
      all: fc.boolean(),
      label: fc.string(),
      mode: fc.constantFrom('fast', 'slow'),
      tags: fc.array(fc.string()),
      point: fc.record({ x: fc.integer() }),
    },
    { requiredKeys: [] },
  );
  const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
  const property = fc.property(right, (args) => {
    const stringified = Object.fromEntries(Object.entries(args).map(([key, value]) => [key, asText(value)]));
    for (const sent of [args, stringified])
      expect(fitToSchema(parseArguments(JSON.stringify(sent)), parameters)).toEqual(args);
  });
  fc.assert(property, { seed: 18, numRuns: 300 });
});
