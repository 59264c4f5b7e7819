import type { Call } from '@claw/core';
import { inlinePlugin, testKernel } from '@claw/core/testing';
import { expect, test } from 'vitest';
import start from '../src/index.ts';
import manifest from '../src/manifest.ts';

test('the tool counts words', async () => {
  const { kernel } = testKernel([inlinePlugin('my-plugin', manifest, start)]);
  const tool = await kernel.load('tools', 'my-plugin');
  expect(await tool({ text: ' one two\nthree ' }, {} as Call)).toBe('3 words');
  expect(await tool({ text: '' }, {} as Call)).toBe('0 words');
});
