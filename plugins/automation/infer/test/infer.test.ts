import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { homeWithModel } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { needsSandbox, put } from '../../../../test/support/sandbox.ts';

needsSandbox();

const MOOD = {
  type: 'object',
  required: ['mood'],
  additionalProperties: false,
  properties: {
    mood: { enum: ['calm', 'cross'] },
    day: { type: 'string', format: 'date', default: 'never' },
  },
};

async function start(config = {}) {
  const { home, model } = await homeWithModel(config, undefined, InProcessHome);
  async function infer(...args) {
    const { code, stdout } = await home.try('infer', ...args);
    const result = JSON.parse(stdout);
    expect(code).toBe(result.status === 'ok' ? 0 : 1);
    return result;
  }
  return { home, model, infer };
}

test('a call sees only the named files and the piped text, and leaves usage and no history', async () => {
  const { home, model } = await start();
  home.write('agents/main/USER.md', '\uFEFFAnn likes tea.\r\n');
  home.write('agents/main/MEMORY.md', 'A private memory.');
  home.write('secrets.env', 'KEY=hunter2hunter2\n');
  model.script('Tea.\nNo sugar.');
  const { stdout } = await home.start(['infer', 'What to serve?', '--file', 'USER.md'], {
    input: 'It is 4 pm. hunter2hunter2',
  }).done;

  expect(stdout.trimEnd()).not.toContain('\n');
  expect(JSON.parse(stdout)).toMatchObject({ status: 'ok', text: 'Tea.\nNo sugar.', model: 'custom/test' });
  const [{ messages, tools }] = model.requests;
  expect(tools).toBeUndefined();
  expect(messages[1].content).toMatch(/USER.md:\n```\nAnn likes tea.\n+```\n\nWhat to serve\?\n\nIt is 4 pm/);
  expect(JSON.stringify(messages)).not.toMatch(/private memory|hunter2/);
  expect(await home.json('usage')).toMatchObject([{ agent: 'main', origin: 'owner', calls: 1 }]);
  expect(await home.json('receipts')).toEqual([]);
});

test('an answer that does not fit the schema gets one repair, and no second', async () => {
  const { home, model, infer } = await start();
  put(join(home.userHome, 'mood.json'), `\uFEFF${JSON.stringify(MOOD)}\r\n`);
  model.script('{"mood":"happy","day":"soon"}', 'Sorry:\n```json\n{"mood":"calm"}\n```');
  const { data, usage } = await infer('Mood?', '--schema', 'mood.json');
  expect(data).toEqual({ mood: 'calm' });
  expect(model.requests[1].messages.at(-1).content).toMatch(
    /\/mood must be .*"calm","cross".*\/day must match/,
  );
  expect(await home.json('usage')).toMatchObject([{ calls: 2, input: usage.input, output: usage.output }]);

  model.script('calm', '{"mood":"calm","why":1}', '{"mood":"calm"}');
  expect((await infer('Mood?', '--schema', 'mood.json')).error).toMatch(/did not fit.*additional.*"why"/);
  expect(model.requests).toHaveLength(4);
});

test('a schema file may have comments and trailing commas, but no key twice', async () => {
  const { home, model, infer } = await start();
  put(join(home.userHome, 'yes.json'), '{\n// Urgent or not.\n"type": "boolean",\n}');
  model.script('true');
  expect((await infer('Urgent?', '--schema', 'yes.json')).data).toBe(true);

  put(join(home.userHome, 'twice.json'), '{"required": ["a"],\n"required": ["b"]}');
  expect((await infer('Urgent?', '--schema', 'twice.json')).error).toContain(
    'The schema has a second "required" on line 2',
  );
});

test('both common dialects of JSON Schema are understood, and `false` is an answer', async () => {
  const { model, infer } = await start();
  const tuple = [{ type: 'boolean' }];
  for (const schema of [
    { prefixItems: tuple },
    { $schema: 'http://json-schema.org/draft-07/schema#', items: tuple },
  ]) {
    model.script('[1]', '[true]');
    expect((await infer('Pair?', '--schema', JSON.stringify(schema))).data).toEqual([true]);
  }
  model.script('false');
  expect((await infer('Urgent?', '--schema', '{"type":"boolean"}')).data).toBe(false);
});

test('bad input and a spent cap are error objects, and cost no call', async () => {
  const { home, model, infer } = await start({ dailyCaps: { total: 0 } });
  home.write('agents/main/big.txt', 'x'.repeat(4_000_001));
  symlinkSync(put(join(home.userHome, '.ssh/id'), 'a key'), join(home.workspace, 'notes.md'));
  for (const [args, error] of [
    [[' '], 'Say what to ask'],
    [['Hi', '--file', 'notes.md'], 'outside what the agent may read'],
    [['Hi', '--file', '../../config.yaml'], 'outside what the agent may read'],
    [['Hi', '--file', 'gone.md'], 'There is no file gone.md'],
    [['Hi', '--file', 'big.txt'], 'limit of 4 MB'],
    [['Hi', '--schema', '{"type":"strin"}'], 'The schema cannot be used'],
    [['Hi', '--schema', '{type'], 'The schema is not JSON'],
    [['Hi', '--agent', 'nobody'], 'nobody'],
    [['Hi'], 'dailyCaps.total'],
  ] as const) {
    expect((await infer(...args)).error).toContain(error);
  }
  expect(model.requests).toEqual([]);
});

test.each([
  ['outside the sandbox', 'bin', true],
  ['in the sandbox', '.claw/agents/main', false],
])(
  'a script %s calls it while its runner holds the home, as unattended work',
  async (_, folder, seesConfig) => {
    const { home, model } = await start();
    home.write('agents/main/USER.md', 'Ann likes tea.');
    const script = put(
      join(home.userHome, folder, 'judge.ts'),
      `import { execFileSync } from 'node:child_process';
     import { existsSync } from 'node:fs';
     const args: string[] = ['infer', 'Mood?', '--file', 'USER.md', '--schema', '${JSON.stringify(MOOD)}'];
     const { data } = JSON.parse(execFileSync('claw', args, { input: 'Grr.', encoding: 'utf8' }));
     const seen = existsSync(process.env.CLAW_WORKSPACE + '/../../config.yaml');
     console.log(JSON.stringify({ status: 'degraded', alert: [process.env.CLAW_AGENT, data.mood, seen].join() }));`,
    );
    await home.run('job', 'add', '--id', 'judge', '--every', '1h', '--command', `node ${script}`);
    model.script('{"mood":"cross"}');
    expect(await home.run('job', 'run', 'judge')).toContain(`main,cross,${seesConfig}`);
    expect(model.requests[0].messages[1].content).toMatch(/Ann likes tea[^]*Grr/);
    expect(await home.json('usage')).toMatchObject([{ origin: 'automatic', calls: 1 }]);
  },
);
