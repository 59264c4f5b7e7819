import { inlinePlugin } from '@claw/core/testing';
import { expect, test, vi } from 'vitest';
import { freezeTime, startGateway } from '../../../../test/support/automation.ts';

test('a server that tells its window only once the model is loaded is soon asked again', async () => {
  freezeTime('2030-01-01T12:00Z');
  let loadedWindow;
  const providers = { lazy: { description: 'Loads on demand', settings: { type: 'object' } } };
  const plugin = inlinePlugin('lazy', { api: '*', contributes: { providers } }, (ctx) =>
    ctx.add('providers', 'lazy', () => ({
      window: async () => loadedWindow,
      async complete() {
        loadedWindow = 20_000;
        return { role: 'assistant', model: 'lazy/any', text: 'Done.', calls: [] };
      },
    })),
  );
  const claw = await startGateway({ config: { model: 'lazy/any' }, plugins: [plugin] });
  await claw.ask('Hi.');
  vi.advanceTimersByTime(10_000);
  await claw.ask('/context');
  expect(claw.texts().at(-1)).toContain('of 20,000 tokens');
});
