import type { Inbox, Input } from '@claw/core';
import { inlinePlugin, testKernel } from '@claw/core/testing';
import { expect, test } from 'vitest';
import start from '../src/index.ts';
import manifest from '../src/manifest.ts';

test('jobs outlive a restart, and only those that are due reach the inbox', async () => {
  const accepted: Input[] = [];
  const inbox: Partial<Inbox> = { accept: (input) => accepted.push(input) > 0, receipt: () => undefined };
  const plugins = [
    inlinePlugin('inbox', { api: '*', provides: { inbox: '1.0.0' } }, (ctx) =>
      ctx.provide('inbox', inbox as Inbox),
    ),
    inlinePlugin('my-plugin', manifest, start),
  ];
  const input = { conversation: 'owner', origin: 'automatic', text: 'Water the plants.' } as const;

  const before = testKernel(plugins);
  const scheduler = (await before.kernel.find('scheduler'))!;
  scheduler.save({ id: 'due', clock: { at: Date.now() }, input });
  scheduler.save({ id: 'paused', clock: { at: Date.now() }, input, paused: true });
  scheduler.save({ id: 'leap-day', clock: { cron: '0 9 29 2 *', timeZone: 'Europe/Paris' }, input });
  await before.kernel.stop();

  const { kernel } = testKernel(plugins, { home: before.home });
  const daemon = await kernel.load('daemons', 'my-plugin');
  await daemon();
  expect(accepted).toEqual([{ ...input, id: expect.stringContaining('job:due:') }]);
});
