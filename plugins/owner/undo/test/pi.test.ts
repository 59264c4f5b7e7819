import { expect, test } from 'vitest';
import { runOperation } from '@claw/core/testing';
import { needsSandbox } from '../../../../test/support/sandbox.ts';
import { bash, startPi } from '../../../agent/engine-pi/test/support.ts';
import { treeOf } from './support.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

needsSandbox();

test("what pi's own tools did is told of and undone, and pi hears of that", async () => {
  const claw = await startPi({}, { plugins: [bundledPlugin('undo')] });
  await claw.ask('Hello.');
  claw.write('docs/a.txt', 'first');
  const before = treeOf(claw.workspace);
  claw.script(bash('rm -r docs'), 'Done.');
  await claw.ask('Tidy up.');
  expect(claw.texts().at(-1)).toBe('Done.\n\nDeleted `docs/` (1 file). `/undo` takes that back.');

  await runOperation(claw.kernel, 'undo');
  expect(treeOf(claw.workspace)).toEqual(before);
  await claw.ask('Thanks.');
  expect(JSON.stringify(claw.requests.at(-1).messages)).toContain('The owner used undo');
});
