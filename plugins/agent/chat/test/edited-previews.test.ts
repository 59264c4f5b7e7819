import { expect, onTestFinished, test, vi } from 'vitest';
import { EditedPreviews } from '../src/edited-previews.ts';

const to = { channel: 'app', chat: 'ann' };

test('a preview that is made only after claw has given up on it is removed too', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const made = Promise.withResolvers();
  const removed = [];
  const values = new Map();
  const messages = {
    create: () => made.promise,
    remove: async (_, id) => removed.push(id),
    find: async () => [],
  };
  const edits = new EditedPreviews(messages, values);

  const drafting = edits.draft(to, 'turn', 'Let me').catch(({ message }) => message);
  await vi.runAllTimersAsync();
  expect(await drafting).toContain('no answer');
  made.resolve('late');
  await vi.runAllTimersAsync();
  expect([removed, [...values.values()]]).toEqual([['late'], ['[]']]);
});
