import { cpSync } from 'node:fs';
import { inlinePlugin, tempDir, testKernel } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { bundledPlugin } from '../../../../test/support/plugins.ts';
import { startClaw } from '../../../../test/support/subagents.ts';
import { MIGRATIONS } from '../src/migrations.ts';

/** Opens, somewhere else, a home whose inbox holds these inputs as they were stored before they had a kind. */
async function upgrade(inputsIn, plugins = []) {
  const old = testKernel([bundledPlugin('store')]);
  const store = await old.kernel.find('store');
  store.migrate('inbox', MIGRATIONS.slice(0, 2));
  for (const [id, given] of Object.entries(inputsIn(old.home))) {
    const input = { id, conversation: 'owner', origin: 'automatic', text: '', ...given };
    const sql = `INSERT INTO inbox_inputs (id, conversation, lane, engine, input, accepted_at) VALUES (?, 'owner', 'owner', ?, ?, 1)`;
    store.run(sql, id, input.engine ?? 'agent', JSON.stringify(input));
  }
  await old.kernel.stop();
  const home = tempDir();
  cpSync(old.home, home, { recursive: true });
  return startClaw({ home, plugins });
}

test('each stored input gets its kind, and its files follow the home', async () => {
  const { inbox, home } = await upgrade((oldHome) => ({
    voice: { text: '"unheard":true', attachments: [{ path: `${oldHome}/files/1/a.ogg`, unheard: true }] },
    bare: { engine: 'command', text: '/Status' },
    fresh: { engine: 'command', text: '/new\nnew things' },
    script: { engine: 'script', data: { argv: ['sh', `${oldHome}/agents/main/a.sh`] }, quiet: true },
  }));
  const inputs = inbox.unfinished('owner').map(({ input }) => input);
  expect(inputs).toMatchObject([
    {
      kind: 'message',
      text: '"unheard":true',
      attachments: [{ path: `${home}/files/1/a.ogg`, needsTranscript: true }],
    },
    { kind: 'command', command: 'status', text: '/Status' },
    { kind: 'command', command: 'new' },
    {
      kind: 'task',
      runner: 'job',
      data: { run: { action: 'script', script: { argv: ['sh', `${home}/agents/main/a.sh`] } } },
      quiet: true,
    },
  ]);
  expect(inputs.filter((input) => 'engine' in input)).toEqual([]);
  expect(inbox.receipts({ kind: 'command', limit: 9 })).toHaveLength(2);
});

test('inputs that were waiting at the upgrade run as their kind does', async () => {
  const runner = inlinePlugin('counter', { api: '*', contributes: { taskRunners: { count: {} } } }, (ctx) =>
    ctx.add('taskRunners', 'count', async (turn, { data }) =>
      turn.finish({ status: 'answered', text: JSON.stringify(data) }),
    ),
  );
  const claw = await upgrade(
    () => ({
      sent: { engine: 'announced', text: 'Bins <claw>today</claw>' },
      undone: { engine: 'undo-note', text: 'The owner used undo.' },
      result: { engine: 'subagent-note', text: 'It was stopped.\nIts long report.' },
      task: { engine: 'count', data: 3 },
    }),
    [runner],
  );
  await claw.ask('Hello');

  const notes = claw.history.since(0, 3, 'owner').map(({ message }) => message);
  expect(notes).toMatchObject([
    { note: expect.stringMatching(/^You sent this to the chat unprompted.*\n> Bins [^<]/) },
    { note: 'The owner used undo.', untrusted: true },
    { note: 'It was stopped.' },
  ]);
  expect([claw.inbox.receipt('task').reply, claw.parent.requests.length]).toEqual(['3', 1]);
});

test('a refusal has a code, and an input that names an engine is told what to name', async () => {
  const { say } = await startClaw();
  expect(() => say('x'.repeat(4_000_001))).toThrow(expect.objectContaining({ code: 'INPUT_TOO_LONG' }));
  expect(() => say('Hello', { engine: 'reminder' })).toThrow('`taskRunners`');
});
