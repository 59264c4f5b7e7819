// Declared rights, write rules and listeners hold whether or not their plugins have started, and deny when those are broken.
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { inlinePlugin, tempDir } from '@claw/core/testing';
import { describe, expect, test } from 'vitest';
import { quickHomeWithModel } from '../../../../test/support/in-process.ts';
import { put } from '../../../../test/support/sandbox.ts';
import { callTools } from '../../../../test/support/script.ts';
import { answerQuestions, lastText, startClaw, toolPlugin } from '../../../../test/support/subagents.ts';

const broken = () => {
  throw new Error('a typo');
};
const declaring = (point, declaration, start) =>
  inlinePlugin('rule', { api: '*', contributes: { [point]: { rule: declaration } } }, start);
const adding = (point, declaration, value) =>
  declaring(point, declaration, (ctx) => ctx.add(point, 'rule', value));

function write(claw, path, input = {}) {
  claw.parent.script([['write', { path, content: 'New.' }]]);
  return claw.ask('Go', input);
}

describe('a rule whose plugin is broken', () => {
  test('refuses changes to its own paths, and no others', async () => {
    const claw = await startClaw({ plugins: [declaring('writeRules', { paths: ['ledger'] }, broken)] });
    expect(await write(claw, 'LEDGER/2030.txt')).toMatch(/refused.*rule is disabled.*a typo/);
    expect(existsSync(join(claw.workspace, 'LEDGER'))).toBe(false);
    expect(await write(claw, 'notes.txt')).toContain('Wrote');
  });

  test('refuses every change, if it guards them all', async () => {
    const claw = await startClaw({ plugins: [declaring('changeGuards', {}, broken)] });
    expect(await write(claw, 'notes.txt')).toContain('a typo');
    expect(existsSync(join(claw.workspace, 'notes.txt'))).toBe(false);
  });

  test('refuses the turns whose rights it shapes, and no others', async () => {
    const claw = await startClaw({ plugins: [declaring('rights', { ifExists: 'locked' }, broken)] });
    expect(await write(claw, 'notes.txt')).toContain('Wrote');
    claw.write('locked', '');
    claw.parent.requests.length = 0;
    expect(await claw.ask('Hello')).toContain('a typo');
    expect(claw.parent.requests).toEqual([]);
  });
});

test("a shared conversation's notes cannot change once it is exposed, with no memory plugin at all", async () => {
  const claw = await startClaw();
  const guest = { conversation: 'guest', audience: 'shared', origin: 'guest' };
  expect(await write(claw, 'NOTES.md', { ...guest, encloses: true })).toContain('cannot change');
  claw.history.reset('guest');
  expect(await write(claw, 'NOTES.md', guest)).toContain('Wrote');
});

test('a list of tools that is narrowed by a wildcard keeps those that it covers', async () => {
  const claw = await startClaw();
  const conversation = claw.history.open({ id: 'owner', agent: 'main', audience: 'private' });
  const inputs = [['mcp__files__read', 'shell'], ['mcp__files__*']].map((tools) => ({ limits: { tools } }));
  for (const ordered of [inputs, inputs.toReversed()]) {
    const rights = await claw.policy.rights({ conversation, origin: 'automatic', inputs: ordered });
    expect(rights.tools).toEqual(['mcp__files__read']);
  }
});

describe('a listener', () => {
  test('is started by the endings that concern it, and by no others', async () => {
    const heard = [];
    const declaration = { event: 'finished', origins: ['automatic'] };
    const claw = await startClaw({
      plugins: [adding('listeners', declaration, ({ input }) => heard.push(input.text))],
    });
    await claw.ask('One');
    expect(claw.kernel.status()).toContainEqual({ id: 'rule', state: 'idle' });
    await claw.ask('Two', { origin: 'automatic' });
    await expect.poll(() => heard).toEqual(['Two']);
  });

  test('that throws holds up no conversation, and is named in the log', async () => {
    const claw = await startClaw({ plugins: [adding('listeners', { event: 'finished' }, broken)] });
    claw.parent.script('First.', 'Second.');
    expect([await claw.ask('One'), await claw.ask('Two')]).toEqual(['First.', 'Second.']);
    expect(claw.parent.requests).toHaveLength(2);
    expect(claw.logs).toContain('rule: A listener for "finished" failed: a typo');
  });

  test('hears in the next gateway of an ending that it was still to hear of', async () => {
    const stuck = adding('listeners', { event: 'finished' }, ({ input }) =>
      input.text === 'Two' ? new Promise(() => undefined) : undefined,
    );
    const first = await startClaw({ plugins: [stuck] });
    for (const text of ['One', 'Two']) await first.ask(text);
    await first.kernel.stop();

    const heard = [];
    const listener = adding('listeners', { event: 'finished' }, ({ input }) => heard.push(input.text));
    const { kernel } = await startClaw({ plugins: [listener], home: first.home });
    await (
      await kernel.load('daemons', 'inbox')
    )();
    await expect.poll(() => heard).toEqual(['Two']);
  });
});

describe('a context', () => {
  test('is exposed by a tool that says nothing of its results, and not by a trusted one', async () => {
    const plugins = [
      toolPlugin('plain', () => 'Hello'),
      toolPlugin(
        'clock',
        ({ untrusted }) => ({ text: 'Noon', untrusted }),
        { untrusted: {} },
        {},
        { trusted: true },
      ),
    ];
    const claw = await startClaw({ plugins });
    const exposes = async (call) => {
      claw.history.reset('owner');
      claw.parent.script([call], lastText);
      await claw.ask('Go');
      await claw.ask('Thanks');
      return claw.history.exposed('owner');
    };
    expect(await exposes(['plain', {}])).toBe(true);
    expect(await exposes(['clock', {}])).toBe(false);
    expect(await exposes(['clock', { untrusted: true }])).toBe(true);
  });

  test("that is exposed asks about a project's instructions under any name", async () => {
    const [claw, project] = [await startClaw(), tempDir()];
    const { questions } = await answerQuestions(claw);
    claw.policy.grant('main', { kind: 'folder', value: project });
    symlinkSync(put(join(project, 'docs/rules.txt'), 'Old.'), join(project, 'AGENTS.md'));
    for (const name of ['docs/rules.txt', 'lib/agents.md', 'CLAUDE.md'])
      expect(await write(claw, join(project, name), { encloses: true })).toContain('said no');
    expect(await write(claw, join(project, 'docs/other.txt'))).toContain('Wrote');
    expect(questions).toHaveLength(3);
  });
});

test('a file that is written back keeps the secrets that the model saw as labels', async () => {
  const { home, model } = await quickHomeWithModel();
  home.write('secrets.env', 'MODEL_KEY=first-real-value\nOTHER_KEY=second "real" value\n');
  const env = home.write('agents/main/.env', 'KEY=first-real-value\nPORT=1\n');
  const json = home.write('agents/main/keys.json', JSON.stringify({ key: 'second "real" value' }));
  const results = await callTools(
    home,
    model,
    ['read', { path: '.env' }],
    ['write', { path: '.env', content: 'KEY=[secret MODEL_KEY]\nPORT=2\nMORE=[secret OTHER_KEY]\n' }],
    ['edit', { path: '.env', old: 'KEY=[secret MODEL_KEY]', new: 'API_KEY=[secret MODEL_KEY]' }],
    ['write', { path: 'keys.json', content: '{ "key": "[secret OTHER_KEY]" }' }],
    ['write', { path: 'copy.env', content: 'KEY=[secret MODEL_KEY]' }],
  );
  expect(results[0]).toContain('KEY=[secret MODEL_KEY]');
  expect(readFileSync(env, 'utf8')).toBe('API_KEY=first-real-value\nPORT=2\nMORE=[secret OTHER_KEY]\n');
  expect(results[3]).toContain('Nothing was changed');
  expect(JSON.parse(readFileSync(json, 'utf8')).key).toBe('second "real" value');
  expect(results[4]).toContain('and not that secret');
  expect(home.read('agents/main/copy.env')).toBe('KEY=[secret MODEL_KEY]');
});
