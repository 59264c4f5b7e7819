import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { homeWithModel } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';

test("an agent's changes follow it to its new name, and stay listed when it is removed", async () => {
  const { home, model } = await homeWithModel({}, undefined, InProcessHome);
  await home.run('agent', 'new', 'ops');
  model.script([['write', { path: 'plan.txt', content: 'Tea' }]], 'Done.');
  await home.run('ask', '--agent', 'ops', 'Write the plan.');
  await home.run('agent', 'rename', 'ops', 'desk');

  const [{ agent, created }] = await home.json('undo', 'list');
  expect([agent, created]).toEqual(['desk', [expect.stringContaining(join('agents', 'desk', 'plan.txt'))]]);
  expect(existsSync(created[0])).toBe(true);
  expect(await home.run('undo', '--yes')).toContain('Undid change 1');
  expect(existsSync(created[0])).toBe(false);

  await home.run('agent', 'remove', 'desk', '--yes');
  expect(await home.json('undo', 'list')).toMatchObject([{ agent: '.removed-desk', state: 'undone' }]);
});
