import { testKernel } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

test('a turn passes on only the skills that it has, under their qualified names', async () => {
  const names = ['store', 'history', 'outbox', 'inbox', 'policy', 'skills'];
  const { kernel } = testKernel(names.map((name) => bundledPlugin(name)));
  const resolve = await kernel.load('skillLoaders', 'skill');
  const parent = { turn: { conversation: { agent: 'main' } }, rights: { skills: ['weather'] } };

  expect(await resolve(parent, ['weather'])).toEqual(['bundled:weather']);
  await expect(resolve(parent, ['github'])).rejects.toThrow('It can have: bundled:weather.');
});
