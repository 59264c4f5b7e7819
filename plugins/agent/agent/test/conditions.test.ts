import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { inlinePlugin } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { startGateway } from '../../../../test/support/automation.ts';

test('a section is left out, and its plugin is not started, until all of its conditions hold', async () => {
  const started = [];
  const waiting = (id, conditions) =>
    inlinePlugin(
      id,
      { api: '*', contributes: { sections: { [id]: { order: 50, ...conditions } } } },
      (ctx) => {
        started.push(id);
        ctx.add('sections', id, () => `The ${id} section`);
      },
    );
  const claw = await startGateway({
    config: { garden: { beds: 2 } },
    plugins: [
      waiting('set', { ifConfigured: 'garden.beds' }),
      waiting('unset', { ifConfigured: 'garden.pond', ifExists: 'plans' }),
      waiting('made', { ifExists: 'plans' }),
      waiting('stored', { ifStored: 'agents/{agent}' }),
      waiting('another', { ifStored: 'agents/{agent}' }),
    ],
  });
  claw.script('One.', 'Two.');
  await claw.ask('Hello');
  expect(started).toEqual(['set']);

  const host = await claw.kernel.find('host');
  mkdirSync(join(claw.workspace, 'plans'));
  mkdirSync(join(host.dataDirOf('stored'), 'agents/main'), { recursive: true });
  mkdirSync(join(host.dataDirOf('another'), 'agents/work'), { recursive: true });
  await claw.ask('Again');
  expect(started).toEqual(['set', 'made', 'stored']);
  expect(claw.requests.at(-1).messages.at(-1).text).toContain('The stored section');
});
