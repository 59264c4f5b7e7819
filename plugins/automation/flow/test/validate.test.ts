import { validate } from '@claw/core/kernel';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exitsOf } from '../src/format.ts';
import { mermaid } from '../src/mermaid.ts';
import { parseFlow } from '../src/parse.ts';
import { runFlow } from '../src/run.ts';

const HEADING = 'Invalid.';
const parse = (flow) => parseFlow({ validate }, JSON.stringify(flow), HEADING);
const flowOf = (...steps) => ({ version: 1, steps });
const ask = (id, more = {}) => ({ id, prompt: 'Hi', ...more });
const branch = (test, to) => [{ if: test, to }, { to: 'end' }];
const chain = (length) =>
  Array.from({ length }, (_, n) => ask(`s${n}`, { next: n + 1 < length ? `s${n + 1}` : 'end' }));

test.each([
  [
    'an unknown target',
    [ask('a', { next: 'juge' }), ask('judge')],
    /step "a": .*"juge".*Did you mean "judge"/,
  ],
  ['an unreachable step', [ask('a'), ask('b')], /step "b": it is unreachable/],
  [
    'a loop with no bound',
    [ask('a', { next: 'b' }), ask('b', { next: branch({ b: 1 }, 'a') })],
    /step "b": the loop a → b → a/,
  ],
  ['a loop through onError', [ask('a', { onError: 'a' })], /step "a": the loop a → a has no bound/],
  [
    'a reference to a later step',
    [ask('a', { prompt: '{{b?}}', next: 'b' }), ask('b')],
    /step "a": .*"b", which cannot have run/,
  ],
  [
    'a reference to a step that may be skipped',
    [ask('a', { next: 'b', onError: 'c' }), ask('b', { next: 'c' }), ask('c', { prompt: '{{b.text}}' })],
    /step "c": .*may not have run/,
  ],
  [
    'a reference to no step',
    [ask('draft', { next: branch({ 'darft.text': '' }, 'fail') })],
    /step "draft": .*names no step. Did you mean "draft"/,
  ],
  [
    'a field that the schema lacks',
    [ask('a', { schema: { properties: { score: {} } }, next: branch({ 'a.scor': 1 }, 'fail') })],
    /"a" has no "scor". Did you mean "score"/,
  ],
  ['an undeclared input', [ask('a', { prompt: '{{input.x}}' })], /step "a": "input" has no "x"/],
  ['an expression', [ask('a', { prompt: '{{process.exit(1)}}' })], /step "a": .*is not a reference/],
  [
    'a value in a command line',
    [{ id: 'a', script: 'x.sh', args: ['{{input.x}}'] }],
    /step "a": "args" is fixed/,
  ],
  [
    'a misspelt key',
    [ask('a', { onerror: 'end' })],
    /step "a": "onerror" is not known here. Did you mean "onError"/,
  ],
  ['a step of two kinds', [ask('a', { script: 'x.sh' })], /step "a": it must have exactly one of/],
  ['a repeated id', [ask('a'), ask('a')], /step "a": an earlier step has that id/],
  ['a reserved id', [ask('end')], /step "end": that id is reserved/],
  [
    'routes that may all be passed over',
    [ask('a', { next: [{ to: 'a', max: 2 }] })],
    /step "a": "next" must finish with/,
  ],
  [
    'a route that is never taken',
    [ask('a', { next: [{ to: 'end' }, { to: 'fail' }] })],
    /route 1 of "next" is always taken/,
  ],
  [
    'an unknown comparison',
    [ask('a', { next: branch({ a: { equal: 1 } }, 'fail') })],
    /"equal" is not a comparison.*"equals"/,
  ],
  [
    'too long a loop',
    [ask('a', { next: [{ to: 'a', max: 101 }, { to: 'end' }] })],
    /route 1 of "next": max must be <= 100/,
  ],
  ['too many steps', chain(201), /more than 200/],
  ['too many references', [ask('a', { prompt: `{{${'a|'.repeat(2000)}a}}` })], /more than 2000 references/],
])('%s is refused, with the step and the cause', (_, steps, cause) => {
  expect(() => parse(flowOf(...steps))).toThrow(cause);
});

test('a file of another version, too deep a one and one that is not JSON are refused', () => {
  expect(() => parse({ ...flowOf(ask('a')), version: 2 })).toThrow('"version": 1');
  const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
  expect(() => parseFlow({ validate }, deep, HEADING)).toThrow('more than 32 deep');
  expect(() => parseFlow({ validate }, '{\n"steps": []\n"name"}', HEADING)).toThrow(/not JSON.*line 3/);
});

test('the diagram has every route, and the words of the author only as text', () => {
  const label = 'a"] --> x["<b>`$$y$$`\n%%{init}%% fa:fa-car #9; direction LR';
  const next = [{ if: { 'graph.text': { contains: '|"' } }, to: 'graph', max: 2 }, { to: 'click' }];
  const lines = mermaid(
    parse(flowOf(ask('graph', { label, next, onError: 'fail' }), { id: 'click', script: 'x.py' })),
  ).split('\n  ');
  const decoded = (line) => line.replaceAll(/#(\d+);/g, (_, code) => String.fromCodePoint(code));
  expect(lines[2]).toMatch(/^n0\{\{"([\w ().,/-]|#\d+;)+"\}\}$/);
  expect(lines[2]).not.toContain('direction LR');
  expect(decoded(lines[2])).toContain(label.replace('\n', ' '));
  expect(lines.slice(3)).toEqual([
    'n1["click (x.py)"]',
    'n2(["end"])',
    'n3(["fail"])',
    'n0 -->|"if graph.text contains #34;#124;#92;#34;#34;, max 2"| n0',
    'n0 -->|"otherwise"| n1',
    'n0 -.->|"on error"| n3',
    'n1 --> n2',
  ]);
});

const IDS = ['a', 'b', '__proto__', 'constructor'];

/** Flows that are often valid: each step leads on to the next, after routes to anywhere. */
const flows = fc.integer({ min: 1, max: IDS.length }).chain((length) => {
  const ids = IDS.slice(0, length);
  const reference = fc
    .tuple(fc.constantFrom(...ids), fc.constantFrom('', '?', '?'))
    .map(([id, mark]) => `${id}.n${mark}`);
  const route = fc.record(
    {
      to: fc.constantFrom(...ids, 'end', 'fail'),
      if: reference.map((text) => ({ [text]: { gt: 0 } })),
      max: fc.integer({ min: 1, max: 3 }),
    },
    { requiredKeys: ['to', 'if'] },
  );
  const steps = ids.map((id, index) => {
    const routes = fc
      .array(route, { maxLength: 2 })
      .map((some) => [...some, { to: ids[index + 1] ?? 'end' }]);
    const input = reference.map((text) => ({ n: `{{${text}}}` }));
    return fc.record(
      {
        id: fc.constant(id),
        script: fc.constant('x.py'),
        next: routes,
        onError: routes,
        input,
        retries: fc.nat(1),
        retrySeconds: fc.constant(0),
      },
      { requiredKeys: ['id', 'script', 'next', 'retrySeconds'] },
    );
  });
  return fc.tuple(...steps).map((made) => flowOf(...made));
});

/** The flow if it is accepted. Any error but a refusal is a crash. */
function accepted(file) {
  try {
    return parse(file);
  } catch (error) {
    if (error.message.startsWith(HEADING)) return undefined;
    throw error;
  }
}

test('whatever is put anywhere in a flow, it is refused in words, or accepted and can be drawn', () => {
  const holders = (value) =>
    typeof value === 'object' && value ? [value, ...Object.values(value).flatMap(holders)] : [];
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(undefined, null, '', [], {}, [null], '{{', '{{}}', 'end', -1),
  );
  const keys = fc.option(fc.constantFrom('output', 'schema', 'prompt', 'if', 'max', 'default', 'toString'));
  let drawn = 0;
  const property = fc.property(flows, fc.nat(), fc.nat(), keys, junk, (flow, which, nth, key, value) => {
    const file = JSON.parse(
      JSON.stringify({ ...flow, inputs: { x: { type: 'string' } } }).replaceAll(
        '"script"',
        nth % 3 ? '"script"' : '"prompt"',
      ),
    );
    const all = holders(file);
    const holder = all[which % all.length];
    holder[key ?? Object.keys(holder)[nth % Object.keys(holder).length]] = value;
    const valid = accepted(file);
    if (valid) drawn += Number(mermaid(valid).startsWith('flowchart'));
  });
  fc.assert(property, { seed: 10, numRuns: 800 });
  expect(drawn).toBeGreaterThan(10);
});

test('an accepted flow ends within its own bounds, and never lacks a value that it maps', async () => {
  let looped = 0;
  const property = fc.asyncProperty(flows, fc.infiniteStream(fc.nat(5)), async (file, dice) => {
    const flow = accepted(file);
    if (!flow) return;
    async function perform() {
      const n = dice.next().value;
      return { status: n === 5 ? 'error' : 'ok', value: { n }, alert: 'Broken.' };
    }
    const run = { signal: new AbortController().signal, attempts: 0, progress() {}, perform };
    const { status, alert } = await runFlow(run, { name: 'f', flow, inner: new Map() }, {});

    const routes = flow.steps.flatMap(exitsOf);
    const rounds = routes.reduce((sum, { max = 0 }) => sum + max, 1);
    expect(run.attempts).toBeLessThanOrEqual(rounds * flow.steps.length * 2);
    expect(status === 'ok' || /Broken|led to "fail"/.test(alert), alert).toBe(true);
    if (run.attempts > flow.steps.length) looped++;
  });
  await fc.assert(property, { seed: 10, numRuns: 500 });
  expect(looped).toBeGreaterThan(15);
});
