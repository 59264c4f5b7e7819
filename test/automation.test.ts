// The `claw` command, with every default plugin on.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { packed } from './support/author.ts';
import { homeWithModel } from './support/home.ts';
import { InProcessHome } from './support/in-process.ts';
import { put } from './support/sandbox.ts';
import { callTools } from './support/script.ts';
import { end, homeWithTelegram } from './support/telegram.ts';

/** Starts a process whose wall clock shows this time. */
function clockAt(time) {
  const code = `const [real, shift] = [Date.now, ${Date.parse(time)} - Date.now()]; Date.now = () => real() + shift;`;
  return { env: { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(code)}` } };
}

test('"remind me tomorrow at 9" on Telegram arrives once, in that chat, across SIGKILL, with no model call', async () => {
  const { home, model, ann, admit } = await homeWithTelegram({
    timeZone: 'Asia/Kolkata',
    webhooks: { ci: { tokenEnv: 'HOOK' } },
  });
  home.env.HOOK = 'hook-0123456789';
  await admit(ann, '--owner');
  let gateway = await home.gateway(clockAt('2030-03-09T20:00+05:30'));
  model.script([['schedule', { text: 'Call the dentist', at: 'tomorrow 9:00' }]], 'I will.');
  await ann.ask('Remind me tomorrow at 9 to call the dentist');
  const [{ id, nextAt }] = await home.json('job', 'list');
  expect(nextAt).toBe(Date.parse('2030-03-10T09:00+05:30'));
  await end(gateway, 'SIGKILL');

  gateway = await home.gateway(clockAt('2030-03-10T08:59:59+05:30'));
  await expect.poll(() => ann.texts).toEqual(['I will.', '⏰ Call the dentist']);
  await expect
    .poll(() => home.json('job', 'runs', id))
    .toMatchObject([{ status: 'answered', delivery: 'delivered' }]);
  await end(gateway, 'SIGKILL');
  expect(model.requests).toHaveLength(2);

  gateway = await home.gateway(clockAt('2030-03-10T09:01+05:30'));
  model.script('The build failed.');
  const headers = { authorization: `Bearer ${home.env.HOOK}` };
  expect((await fetch(`${gateway.url}/hooks/ci`, { method: 'POST', headers, body: 'failed' })).status).toBe(
    202,
  );
  await expect.poll(() => ann.texts).toEqual(['I will.', '⏰ Call the dentist', 'The build failed.']);
});

test('a job from a terminal that has gone reaches the owner, and a script that SIGKILL cut off is not run again', async () => {
  const { home, model, ann, admit } = await homeWithTelegram();
  const [saved] = await callTools(home, model, ['schedule', { text: 'Tea', every: '1d' }]);
  expect(saved).toContain('The gateway is not running');
  const [{ id }] = await home.json('job', 'list');
  await admit(ann, '--owner');
  const gateway = await home.gateway();
  await ann.ask('/status');
  await home.run('job', 'run', id);
  await expect.poll(() => ann.texts.at(-1)).toBe('⏰ Tea');

  put(join(home.userHome, 'slow.sh'), 'echo run >>runs; sleep 999');
  await home.run('job', 'add', '--at', 'in 1s', '--command', 'sh ~/slow.sh');
  await expect.poll(() => existsSync(join(home.userHome, 'runs'))).toBe(true);
  await end(gateway, 'SIGKILL');
  await home.gateway();
  await expect.poll(() => ann.texts.some((text) => text.includes('was cut off'))).toBe(true);
  expect(readText(join(home.userHome, 'runs'))).toBe('run\n');
});

test('a terminal that is open shows a reminder as new, and not as missed', async () => {
  const { home, model } = await homeWithModel();
  await home.gateway();
  model.script(async () => {
    await home.run('job', 'add', '--id', 'tea', '--every', '1d', 'Tea');
    await home.run('job', 'run', 'tea');
    return 'Done.';
  });
  expect((await home.try('ask', 'Hello')).stderr).toBe('⏰ Tea\n');
});

test('a beat costs at most 4,500 input tokens however long the conversation is', async () => {
  const { home, model } = await homeWithModel({}, {}, InProcessHome);
  expect(await home.run('heartbeat', 'run')).toContain('nothing to check');
  const dense = Array.from({ length: 4000 }, (_, index) => `${index % 7} ${index % 9}`).join(',');
  model.always(dense);
  for (let turn = 0; turn < 3; turn++) await home.run('ask', dense);

  home.write('agents/main/HEARTBEAT.md', '- Is the disk full?\n');
  model.script('Nothing new, HEARTBEAT_OK');
  expect(await home.run('heartbeat', 'run')).toBe('Nothing needs your attention.');
  const { messages, tools } = model.requests.at(-1);
  expect(JSON.stringify(messages)).toContain('You: 0 0,1 1');
  expect(countTokens(JSON.stringify([messages, tools]))).toBeLessThan(4500);
  expect(await home.run('history', 'list')).not.toContain('heartbeat');
});

test('a scheduler made from the template replaces ours, and swapping them loses no job', async () => {
  const home = new InProcessHome();
  const ids = async () => (await home.json('job', 'list')).map(({ id }) => id);
  await home.run('job', 'add', '--id', 'rent', '--every', '1w', 'Pay the rent');
  await home.run('plugin', 'new', 'clock', '--kind', 'scheduler');
  await home.run('plugin', 'disable', 'scheduler');
  expect((await home.try('doctor')).stdout).toMatch(
    /No scheduler is enabled[^]*claw plugin enable scheduler/,
  );
  expect((await home.try('job', 'list')).stderr).toContain('claw plugin enable scheduler');

  await home.run('plugin', 'install', (await packed(home, 'plugin', 'clock')).path, '--yes');
  await home.gateway();
  await home.run('job', 'add', '--id', 'tea', '--at', 'in 1s', 'Tea');
  await home.run('job', 'add', '--id', 'bins', '--every', '1w', 'Put the bins out');
  await expect.poll(() => home.json('job', 'runs', 'tea')).toMatchObject([{ status: 'answered' }]);

  await home.run('plugin', 'disable', 'clock');
  await home.run('plugin', 'enable', 'scheduler');
  expect(await ids()).toEqual(['rent', 'bins']);
});
