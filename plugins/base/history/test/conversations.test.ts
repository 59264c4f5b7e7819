import { cpSync } from 'node:fs';
import { inlinePlugin, tempDir, testKernel } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { bundledPlugin } from '../../../../test/support/plugins.ts';
import { migrations } from '../src/migrations.ts';

test('conversations that were stored before they had a kind open whole, in a home that has moved', async () => {
  const old = testKernel([bundledPlugin('store')]);
  const store = await old.kernel.find('store');
  store.migrate('history', migrations(store).slice(0, 3));
  const profileIn = (home) => ({
    system: 'Be brief.',
    workspace: `${home}/files/1-main-owner/sub-1`,
    tools: [],
    limits: {},
  });
  for (const spec of [
    { id: 'main/owner' },
    { id: 'main/heartbeat', asideOf: 'main/owner', scratch: true },
    { id: 'sub-1', frozen: { parent: 'main/owner', ...profileIn(old.home) } },
  ]) {
    const json = JSON.stringify({ agent: 'main', audience: 'private', ...spec });
    store.run('INSERT INTO history_conversations (id, spec) VALUES (?, ?)', spec.id, json);
  }
  const summary = { note: 'Earlier.', state: { version: 1 } };
  store.run(`INSERT INTO history_contexts VALUES ('main/owner', 0, ?)`, JSON.stringify({ carry: summary }));
  for (const message of [
    {
      role: 'tool',
      text: 'Outcome unknown: this call was cut off, and it may or may not have taken effect.',
    },
    { role: 'user', text: 'echo $CLAW_HOME', note: `Attached: ${old.home}/files/1-main-owner/a.txt` },
  ]) {
    const sql = `INSERT INTO history_messages (conversation, turn, at, message) VALUES ('main/owner', 't', 1, ?)`;
    store.run(sql, JSON.stringify(message));
  }
  await old.kernel.stop();

  const home = tempDir();
  cpSync(old.home, home, { recursive: true });
  const history = await testKernel([bundledPlugin('store'), bundledPlugin('history')], { home }).kernel.find(
    'history',
  );
  expect(['main/owner', 'main/heartbeat', 'sub-1'].map((id) => history.conversation(id))).toMatchObject([
    { kind: 'chat', filesDir: `${home}/files/1-main-owner` },
    { kind: 'task', parent: 'main/owner', scratch: true },
    {
      kind: 'subagent',
      parent: 'main/owner',
      profile: profileIn(home),
      workspace: profileIn(home).workspace,
    },
  ]);
  expect(history.context('main/owner')).toEqual({ after: 0, summary });
  expect(history.since(0, 9).map(({ message }) => message)).toMatchObject([
    { outcome: 'unknown' },
    { text: 'echo $CLAW_HOME', note: `Attached: ${home}/files/1-main-owner/a.txt` },
  ]);
});

test("a declared listener hears when a chat's context ends, and not when a task's does", async () => {
  const heard = [];
  const listener = inlinePlugin(
    'listener',
    { api: '*', contributes: { listeners: { resets: { event: 'contextReset' } } } },
    (ctx) => ctx.add('listeners', 'resets', (reset) => heard.push(reset)),
  );
  const history = await testKernel([bundledPlugin('store'), bundledPlugin('history'), listener]).kernel.find(
    'history',
  );
  history.open({ id: 'chat', agent: 'main', audience: 'private' });
  history.open({ id: 'job', agent: 'main', audience: 'private', kind: 'task', parent: 'chat' });
  const requestedBy = { kind: 'command', command: 'new' };
  history.reset('job');
  history.reset('chat', undefined, requestedBy);
  await expect.poll(() => heard).toEqual([{ conversation: 'chat', requestedBy }]);
});
