import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { describe, expect, test } from 'vitest';
import { Home } from '../../../../test/support/home.ts';
import { quickHomeWithModel } from '../../../../test/support/in-process.ts';
import {
  callTools,
  finishSlowTool,
  holdReply,
  installSlowTool,
  slowRuns,
  toolResults,
} from '../../../../test/support/script.ts';

const STANDING = ['SOUL', 'IDENTITY', 'TOOLS', 'AGENTS', 'USER', 'HEARTBEAT', 'MEMORY', 'CRONS'];
const toolNames = (request) => request.tools.map((tool) => tool.function.name);
const chunk = (delta) => ({ choices: [{ index: 0, delta }] });

describe('the prompt', () => {
  test('"hi" costs under 2,400 tokens', async () => {
    const { home, model } = await quickHomeWithModel();
    await home.run('ask', 'hi');
    const { messages, tools } = model.requests[0];
    expect(countTokens(JSON.stringify(tools) + messages.map(({ content }) => content).join(''))).toBeLessThan(
      2400,
    );
  });

  test('holds sessionIntro and the eight files, which templates never replace', async () => {
    const { home, model } = await quickHomeWithModel({ sessionIntro: 'You are a space lobster.' });
    for (const name of STANDING)
      home.write(`agents/main/${name}.md`, `\uFEFF<!-- hidden -->\r\nmarker of ${name}\r\n`);
    await home.run('agent', 'new', 'main', '--if-missing');
    await home.run('ask', 'hi');

    const system = model.requests[0].messages[0].content;
    for (const name of STANDING) expect(system).toContain(`# ${name}.md\nmarker of ${name}`);
    expect(system).toContain('You are a space lobster.');
    expect(system).not.toMatch(/hidden|\r|\uFEFF/);
  });

  test('is byte-stable: the clock and changed files ride with the newest message, until /new', async () => {
    const { home, model } = await quickHomeWithModel({ timeZone: 'Asia/Kolkata' });
    await home.run('ask', 'one');
    home.write('agents/main/USER.md', 'Likes tea.');
    await home.run('config', 'set', 'timeZone', 'America/New_York');
    await home.run('ask', 'two');
    await home.run('ask', 'three');
    await home.run('ask', '/reset four');

    const [first, second, third, fresh] = model.requests;
    expect(third.messages.slice(0, 4)).toEqual(second.messages);
    expect(second.messages.slice(0, 2)).toEqual(first.messages);
    expect(third.tools).toEqual(first.tools);
    expect(first.messages[1].content).toMatch(/^<claw>\w+day \d{4}-\d\d-\d\d \d\d:\d\d Asia\/Kolkata/);
    expect(second.messages.at(-1).content).toMatch(/America\/New_York[^]*\+ Likes tea\./);
    expect(third.messages.at(-1).content).not.toContain('tea');
    expect(fresh.messages.map(({ content }) => content)).toEqual([
      expect.stringContaining('Likes tea.'),
      expect.stringMatching(/\nfour$/),
    ]);
  });

  test('each agent has its own folder, settings and conversation', async () => {
    const { home, model } = await quickHomeWithModel({ agents: { work: { model: 'custom/big' } } });
    expect((await home.try('ask', 'hi', '--agent', 'work')).stderr).toContain('claw agent new work');
    await home.run('agent', 'new', 'work');
    await home.run('ask', 'private');
    await home.run('ask', 'hi', '--agent', 'work');

    expect(model.requests[1]).toMatchObject({ model: 'big', messages: { length: 2 } });
    expect(model.requests[1].messages[0].content).toContain(join(home.dir, 'agents/work'));
    expect(await home.json('agent', 'list')).toMatchObject([{ name: 'main' }, { name: 'work' }]);
  });
});

describe('tools', () => {
  test('calls run side by side, and their results keep the order of the calls', async () => {
    const { home, model } = await quickHomeWithModel();
    await installSlowTool(home);
    home.write('agents/main/a.txt', 'quick');
    const results = callTools(home, model, ['slow', {}], ['read', { path: 'a.txt' }], ['slow', {}]);
    await expect.poll(() => slowRuns(home)).toBe(2);
    finishSlowTool(home);
    expect(await results).toEqual(['finished', 'quick', 'finished']);
  });

  test('bad calls become results that say what is wrong, and nothing runs', async () => {
    const { home, model } = await quickHomeWithModel();
    const results = await callTools(
      home,
      model,
      ['write', { path: 'a.txt', content: 'x', append: true }],
      ['write', { path: 'a.txt' }],
      ['wirte', {}],
      ['list', { path: null, glob: 'SOUL*' }],
    );
    expect(results).toEqual([
      expect.stringContaining('append is not known'),
      expect.stringContaining('content is missing'),
      'There is no tool "wirte" here. The nearest is "write".',
      'SOUL.md',
    ]);
    expect(existsSync(join(home.workspace, 'a.txt'))).toBe(false);
  });

  test('other tools are only named', async () => {
    const { home, model } = await quickHomeWithModel();
    await home.run('ask', 'hi');
    expect(toolNames(model.requests[0])).not.toContain('browser');
    expect(model.requests[0].messages[0].content).toMatch(/More tools.*browser/);
  });

  test('long output is capped, and the rest is in a file that the agent can read', async () => {
    const { home, model } = await quickHomeWithModel();
    const loud = { description: 'Says a lot', parameters: { type: 'object' } };
    await home.install(
      'loud',
      { contributes: { tools: { loud } } },
      `export default (ctx) => ctx.add('tools', 'loud', () => Array.from({ length: 50000 }, (_, n) => 'line ' + n).join('\\n'));`,
    );
    const [capped] = await callTools(home, model, ['loud', {}]);
    expect(capped.length).toBeLessThan(30_000);
    expect(capped).toMatch(/^line 0\n[^]*line 49999$/);

    const path = /The whole text is in (.*)]/.exec(capped)[1];
    const [middle] = await callTools(home, model, ['read', { path, offset: 25_001, limit: 1 }]);
    expect(middle).toMatch(/^line 25000\n/);
  });

  test.each([
    [
      'throws',
      `export default (ctx) => ctx.add('guards', 'gate', () => { throw new Error('Not today.'); });`,
      'Not today.',
    ],
    ['cannot start', `import 'missing-library';`, 'Plugin gate is disabled'],
  ])('a guard that %s denies the call', async (_, code, message) => {
    const { home, model } = await quickHomeWithModel();
    await home.install('gate', { contributes: { guards: { gate: {} } } }, code);
    expect(await callTools(home, model, ['write', { path: 'a.txt', content: 'x' }])).toEqual([
      expect.stringContaining(message),
    ]);
    expect(existsSync(join(home.workspace, 'a.txt'))).toBe(false);
  });

  test('a model that repeats one call is warned, and then stopped with the reason', async () => {
    const { home, model } = await quickHomeWithModel();
    model.always([['read', { path: 'missing.txt' }]]);
    const { code, stderr } = await home.try('ask', 'Read it');
    expect(code).toBe(1);
    expect(stderr).toContain('I kept repeating the same `read` call');
    expect(model.requests).toHaveLength(5);
    expect(toolResults(model.requests[3])[0]).toContain('You have made this call 3 times');
  });

  test('a model that keeps trying blocked calls is stopped, and one that makes progress is not', async () => {
    const { home, model } = await quickHomeWithModel();
    model.always(() => [['read', { path: `../../state/${model.requests.length}` }]]);
    expect((await home.try('ask', 'Read it')).stderr).toContain('15 tool calls in a row failed');

    for (let step = 0; step < 10; step++) {
      model.script([
        ['write', { path: 'a.txt', content: `try ${step}` }],
        ['list', {}],
      ]);
    }
    model.script('Fixed.');
    expect(await home.run('ask', 'Fix it')).toBe('Fixed.');
  });
});

describe('when a turn fails', () => {
  test('the user gets errorMessage and the cause, the history gets neither, and /retry goes on', async () => {
    const { home, model } = await quickHomeWithModel({ errorMessage: '🦞 Oops!' });
    model.script({ status: 400, error: 'The moon is wrong.' }, 'Better now.');
    expect(await home.try('ask', 'hello')).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/^🦞 Oops![^]*The moon is wrong/),
    });

    expect(await home.run('ask', '/retry')).toBe('Better now.');
    expect(model.requests[1].messages).toEqual(model.requests[0].messages);
    expect(await home.run('ask', '/retry')).toBe('There is nothing to retry.');
  });

  test('a call that was only half streamed is neither run nor stored', async () => {
    const { home, model } = await quickHomeWithModel();
    const half = {
      index: 0,
      id: 'call_1',
      function: { name: 'write', arguments: '{"path":"a.txt","content":"x' },
    };
    model.script({ chunks: [chunk({ tool_calls: [half] })], end: 'reset' }, 'Recovered.');
    expect(await home.run('ask', 'Write it')).toBe('Recovered.');
    await home.run('ask', 'Next');
    expect(JSON.stringify(model.requests.at(-1).messages)).not.toContain('call_1');
    expect(existsSync(join(home.workspace, 'a.txt'))).toBe(false);
  });

  test('timeoutSeconds ends it', async () => {
    const { home, model } = await quickHomeWithModel({ timeoutSeconds: 0.3 });
    holdReply(model);
    expect((await home.try('ask', 'hello')).stderr).toContain('ran past its limit of 0.3 seconds');
  });

  test('without a model claw says how to add one, and the message can be retried', async () => {
    const home = new Home();
    expect(await home.try('ask', 'hello')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('claw onboard'),
    });
    expect(await home.run('ask', '/help')).toContain('/status');

    const { home: other, model } = await quickHomeWithModel();
    home.write('config.yaml', other.read('config.yaml'));
    expect(await home.run('ask', '/retry')).toBe('ok');
    expect(model.requests[0].messages.at(-1).content).toMatch(/\nhello$/);
  });
});

describe('long conversations', () => {
  test('one that outgrows a window smaller than claw thought goes on', async () => {
    const { home, model } = await quickHomeWithModel({}, { window: 4000 });
    for (let turn = 0; turn < 6; turn++)
      expect(await home.run('ask', `turn ${turn} ${'word '.repeat(600)}`)).toBe('ok');
    expect(model.requests.at(-1).messages.at(-1).content).toContain('turn 5');
  });

  test('a turn reads only what fits, however much is stored', async () => {
    const { home, model } = await quickHomeWithModel();
    await home.run('ask', 'first');
    {
      using db = new DatabaseSync(join(home.dir, 'state/claw.sqlite'));
      // A turn that read the damaged rows, the first half, would fail.
      db.exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
        INSERT INTO history_messages (conversation, turn, at, message)
        SELECT 'main/owner', i, 0, iif(i <= 50000, 'damaged', iif(i % 2, '{"role":"user","text":"an old question"}',
          '{"role":"assistant","text":"an old answer","calls":[],"model":"x"}')) FROM n`);
    }
    expect(await home.run('ask', 'hello')).toBe('ok');
    expect(model.requests[1].messages.length).toBeLessThan(20_000);
  });

  test('piped input past the window is saved whole, and the model is told where', async () => {
    const { home, model } = await quickHomeWithModel();
    const input = 'a line of the log\n'.repeat(50_000);
    expect((await home.start(['ask', 'Sum up'], { input }).done).stdout).toBe('ok\n');
    const path = /The whole text is in (.*)]/.exec(model.requests[0].messages[1].content)[1];
    expect(readFileSync(path, 'utf8')).toContain(input.trim());
  });
});

test('/model, /usage, /status, /help and the reset triggers make no model call', async () => {
  const { home, model } = await quickHomeWithModel(
    { resetTriggers: ['afresh'] },
    { models: ['test', 'small'] },
  );
  expect(await home.run('ask', '/model custom/small')).toContain('custom/small');
  expect((await home.try('ask', '/model nowhere/x')).code).toBe(1);
  await home.run('ask', 'hi');
  const [{ usage }] = (await home.json('receipts')).slice(-1);
  expect(usage.input).toBeGreaterThan(0);

  expect(await home.run('ask', '/usage')).toContain(
    `Last turn: ${usage.input.toLocaleString('en-US')} tokens in`,
  );
  expect(await home.run('ask', '/STATUS')).toContain('Now: idle');
  expect(await home.run('ask', 'Afresh')).toContain('Started a fresh context.');
  expect(await home.run('ask', '/model default')).toContain('custom/test');
  expect(model.requests.map((request) => request.model)).toEqual(['small']);
});
