import type { MemoryWriter, Conversation } from '@claw/core';
import { inlinePlugin, testKernel } from '@claw/core/testing';
import { expect, test } from 'vitest';
import start from '../src/index.ts';
import manifest from '../src/manifest.ts';

const owner: Conversation = {
  kind: 'chat',
  id: 'owner',
  agent: 'main',
  audience: 'private',
  workspace: '',
  filesDir: '',
};
const group: Conversation = { ...owner, id: 'group', audience: 'shared' };
const call = { turn: { conversation: owner }, untrusted: { turn: false } } as MemoryWriter;

test('a fact is found by its words, by its own audience alone, until it is forgotten', async () => {
  const { kernel } = testKernel([inlinePlugin('my-plugin', manifest, start)]);
  const memory = (await kernel.find('memory'))!;
  await memory.remember(call, 'The bike is red.', 'memory');
  await memory.replace(call, 'red', 'The bike is green.');

  expect(await memory.search(owner, 'Which bike?', 5)).toMatchObject([{ text: 'The bike is green.' }]);
  expect(await memory.search(group, 'bike', 5)).toEqual([]);
  expect(await memory.forget(owner, 'bike', 1)).toHaveLength(1);
  expect(await memory.show(owner)).toEqual([]);
});
