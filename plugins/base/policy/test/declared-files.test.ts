import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { inlinePlugin, runOperation, tempDir } from '@claw/core/testing';
import { describe, expect, test } from 'vitest';
import { startClaw } from '../../../../test/support/subagents.ts';

const plugin = (contributes, start = () => undefined) =>
  inlinePlugin('diary', { api: '*', contributes }, start);

function listener(event, heard) {
  return plugin({ listeners: { diary: { event } } }, (ctx) =>
    ctx.add('listeners', 'diary', (payload) => void heard.push(payload)),
  );
}

/** Someone who cannot ask the owner, as in a job. */
async function actorIn(claw, { exposed = false, ...spec } = {}) {
  const conversation = claw.history.open({
    id: crypto.randomUUID(),
    agent: 'main',
    audience: 'private',
    ...spec,
  });
  const turn = { id: 'turn', conversation, inputs: [{ limits: {} }], origin: 'automatic' };
  return { turn, rights: await claw.policy.rights(turn), exposed, signal: new AbortController().signal };
}

describe('the standing files that a plugin declares', () => {
  const diary = { paths: ['diary/'], private: true, log: { untrusted: 'hearsay' } };
  const broken = plugin({ standingFiles: { diary } }, () => {
    throw new Error('a typo');
  });

  test('are made, and kept from commands and subagents, without the plugin ever starting', async () => {
    const claw = await startClaw({ plugins: [broken] });
    await claw.ask('Hello');
    const folder = join(claw.workspace, 'diary');
    expect([existsSync(folder), (await actorIn(claw)).rights.standing]).toEqual([
      true,
      expect.arrayContaining([folder]),
    ]);

    const profile = { system: '', workspace: claw.workspace, tools: [], limits: {} };
    const subagent = await actorIn(claw, { kind: 'subagent', parent: 'owner', profile });
    await expect(claw.policy.locate(subagent, 'diary/today.md')).rejects.toThrow('cannot be granted');
    await expect(claw.policy.locate(subagent, 'notes.md')).resolves.toBe(join(claw.workspace, 'notes.md'));
  });

  test('can be added to if they are logs, and by an exposed context only where they say', async () => {
    const claw = await startClaw({ plugins: [broken] });
    const [sound, exposed] = [await actorIn(claw), await actorIn(claw, { exposed: true })];
    const append = (actor, path) => claw.policy.write(actor, path, (before = '') => `${before}Rain.`);
    await append(sound, 'diary/today.md');
    await append(exposed, 'diary/hearsay/today.md');
    await expect(append(exposed, 'diary/today.md')).rejects.toThrow('standing file');
    await expect(claw.policy.write(sound, 'diary/today.md', () => 'Sun.')).rejects.toThrow('standing file');
    expect(readFileSync(join(claw.workspace, 'diary/today.md'), 'utf8')).toBe('Rain.');
  });
});

test('a command line names a writable folder by any of its words, whoever may write there', async () => {
  const [granted, delegated, readOnly] = [tempDir(), tempDir(), tempDir()].map((dir) => realpathSync(dir));
  const rights = plugin({ rights: { diary: {} } }, (ctx) =>
    ctx.add('rights', 'diary', () => ({ delegatedFolders: () => [delegated] })),
  );
  const claw = await startClaw({ plugins: [rights] });
  claw.policy.grant('main', { kind: 'folder', value: granted });
  claw.policy.grant('main', { kind: 'read', value: readOnly });

  const writable = await claw.policy.writableFolders();
  const commands = [
    { argv: ['sh', '-c', `python ${granted}/a.py`] },
    { argv: ['node', `--require=${delegated}/a.js`] },
    { argv: ['./a.sh'], cwd: claw.workspace },
    { argv: [`${readOnly}/a.sh`] },
  ];
  expect(commands.map((command) => writable.namedBy(command))).toEqual([
    granted,
    delegated,
    claw.workspace,
    undefined,
  ]);
});

test('listeners hear of a refusal, with the grant that would have allowed it', async () => {
  const heard = [];
  const claw = await startClaw({ plugins: [listener('refused', heard)] });
  const [folder, actor] = [realpathSync(tempDir()), await actorIn(claw)];
  const always = { kind: 'host', value: 'example.com' };
  await expect(claw.policy.locate(actor, `${folder}/a.txt`)).rejects.toThrow('outside');
  await expect(claw.policy.approve(actor, { action: 'post it', detail: '', always })).rejects.toThrow(
    'post it',
  );
  await expect
    .poll(() => heard)
    .toMatchObject([
      { turn: { id: 'turn' }, action: `read ${folder}/a.txt`, grant: { kind: 'read', value: folder } },
      { action: 'post it', grant: always },
    ]);
});

test('a change of grants is not reported as done until the listeners have heard of it', async () => {
  const heard = [];
  const { kernel } = await startClaw({ plugins: [listener('grantsChanged', heard)] });
  await runOperation(kernel, 'grant add', { host: 'example.com' });
  expect(heard).toEqual([{ agent: 'main' }]);
  await runOperation(kernel, 'grant revoke', { host: 'example.com' });
  expect(heard).toHaveLength(2);
});
