import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toolResults } from '../../../../test/support/script.ts';
import { homeOnWire } from '../../../../test/support/wire.ts';

test('after a kill while an approval is open, the owner is told that it was never approved and did not run', async () => {
  const { home, model, owner } = await homeOnWire();
  const gateway = await home.gateway();
  const paths = ['a.txt', 'b.txt'].map((name) => join(home.userHome, name));
  model.script(paths.map((path) => ['write', { path, content: 'x' }]));
  expect(await owner.ask('Write them')).toContain('May I change');
  gateway.process.kill('SIGKILL');
  await gateway.done;

  await home.gateway();
  const report = () => owner.texts().find((text) => text.startsWith('I was interrupted'));
  await expect
    .poll(report)
    .toMatch(/never approved, and did not run:\n- .*a\.txt\n\nThis had not begun:\n- .*b\.txt/);
  expect(report()).not.toContain('cannot tell');
  await owner.ask('/retry');
  expect(toolResults(model.requests.at(-1))).toEqual(Array(2).fill(expect.stringContaining('did not run')));
  expect(paths.filter((path) => existsSync(path))).toEqual([]);
});
