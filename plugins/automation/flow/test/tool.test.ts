import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { newest, startGateway } from '../../../../test/support/automation.ts';
import { needsSandbox, put, sleeper } from '../../../../test/support/sandbox.ts';
import manifest from '../src/manifest.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

needsSandbox();

async function start(config = {}) {
  const plugins = ['flow', 'infer', 'spending'].map((name) => bundledPlugin(name));
  const claw = await startGateway({ plugins, config });
  const flow = (...steps) => claw.write('flow.json', JSON.stringify({ version: 1, steps }));
  return { claw, flow };
}

test("the tool's own example runs in the sandbox, and its result is untrusted", async () => {
  const { claw } = await start();
  const diary = put(join(tempDir(), 'diary'), 'Private.');
  claw.write('flow.json', /\{"version.*/.exec(manifest.contributes.tools.flow.description)[0]);
  claw.write(
    'fetch.py',
    `import json, os; print(json.dumps({"status": "ok", "items": [input(), os.path.exists("${diary}")]}))`,
  );
  claw.script(
    [['flow', { path: 'flow.json', inputs: { topic: 'tides' } }]],
    'High.',
    '{"score":8,"advice":""}',
  );
  await claw.ask('Please.');

  expect(newest(claw.requests[1])).toContain('tides\\"}",false]');
  const result = claw.requests.at(-1).messages.at(-1);
  expect(JSON.parse(result.text)).toEqual({ status: 'ok', output: 'High.', steps_run: 3 });
  expect(result.untrusted).toBe(true);
  expect(await claw.call('flow', { path: 'flow.json', action: 'graph' })).toMatch(/^flowchart TD/);
});

test('the agent learns nothing of files that it may not read', async () => {
  const { claw } = await start();
  const diary = put(join(tempDir(), 'diary'), 'Private.');
  for (const path of [diary, `${diary}.missing`])
    expect(await claw.call('flow', { path, action: 'validate' })).toMatch(/^\S+ lies outside what the agent/);
});

test('a turn that has no shell runs no script', async () => {
  const { claw, flow } = await start();
  flow({ id: 'a', script: 'a.sh' });
  claw.write('a.sh', 'touch ran');
  claw.script([['flow', { path: 'flow.json' }]]);
  const [{ input }] = claw.inbox.receipts({ limit: 1 });
  claw.inbox.accept({
    id: 'narrow',
    conversation: input.conversation,
    origin: 'automatic',
    text: 'Go.',
    limits: { tools: ['flow'] },
  });
  await claw.idle();
  expect(newest(claw.requests.at(-1))).toMatch(/needs the shell tool/);
  expect(existsSync(join(claw.workspace, 'ran'))).toBe(false);
});

test("model steps count toward the turn's cap, and are not retried past it", async () => {
  const { claw, flow } = await start({ dailyCaps: { unattended: 20_000 } });
  flow(
    { id: 'a', prompt: 'word '.repeat(30_000), next: 'b' },
    { id: 'b', prompt: 'More.', retries: 10, retrySeconds: 300 },
  );
  claw.script([['flow', { path: 'flow.json' }]]);
  await claw.addJob('nightly', 'Run the flow.', { kind: 'isolated', every: '1d' });
  await claw.cli('job run', ['nightly']).catch(() => {});
  await claw.idle();
  expect(claw.requests).toHaveLength(2);
  expect(claw.texts().join()).toContain('dailyCaps.unattended');
});

test('/stop ends the running step, and neither a retry nor onError follows', async () => {
  const { claw, flow } = await start();
  const sleep = sleeper();
  claw.write('a.sh', sleep.command);
  flow(
    { id: 'a', script: 'a.sh', retries: 3, retrySeconds: 0, safeToRepeat: true, onError: 'b' },
    { id: 'b', prompt: 'Hi' },
  );
  claw.script([['flow', { path: 'flow.json' }]]);
  await claw.say('Please.');
  await expect.poll(sleep.count).toBe(1);
  await claw.ask('/stop');
  await expect.poll(sleep.count).toBe(0);
  expect(claw.requests).toHaveLength(1);
});
