// Changing a job, and giving it what it needs.
import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { DAY, freezeTime, HOUR, startGateway, until } from '../../../../test/support/automation.ts';

const START = '2030-01-01T00:00:00Z';

test('the agent moves a job by its id, and makes no second one', async () => {
  freezeTime(START);
  const claw = await startGateway();
  await claw.call('schedule', { text: 'Call the dentist', at: '9:00' });
  const [{ id }] = claw.jobs.list();
  expect(await claw.call('schedule', { id, at: '10:00' })).toContain('10:00');
  expect(await claw.call('schedule', { id: 'dentist', at: '11:00' })).toContain('There is no job "dentist"');

  claw.sent.length = 0;
  await claw.pass(DAY, HOUR);
  expect(claw.sent).toMatchObject([{ text: '⏰ Call the dentist', at: Date.parse(START) + 10 * HOUR }]);
});

test('an edit changes only what it names, and a job from config says where it is written', async () => {
  freezeTime(START);
  const claw = await startGateway({ config: { hooks: [{ on: 'new', prompt: 'Greet me' }] } });
  await claw.addJob('news', 'Sum up the news', { every: '1d', kind: 'isolated', attempts: 2 });
  const before = claw.jobs.get('news');
  await claw.pass(HOUR, HOUR);
  await claw.cli('job edit', ['news', 'Sum up the sport']);
  expect(claw.jobs.get('news')).toEqual({ ...before, run: { ...before.run, text: 'Sum up the sport' } });

  await expect(claw.cli('job edit', ['hook:1'], { every: '1h' })).rejects.toThrow('in config.yaml');
  expect(await claw.call('schedule', { action: 'list' })).toMatch(/^news .*\nhook:1 .*on new/);
});

test('one question gives a job its folder and its host, and its run asks nothing', async () => {
  const claw = await startGateway();
  const folder = realpathSync(tempDir());
  const needs = { folders: [folder], write: true, hosts: ['api.example'] };
  claw.script([['schedule', { text: 'Write the report', every: '1d', kind: 'isolated', ...needs }]], 'Done.');
  await claw.say('Write me a report every day');
  await until(() => claw.sent.length > 0);
  for (const words of ['every day', `lets me change ${folder}`, 'send to api.example'])
    expect(claw.texts()[0]).toContain(words);
  await claw.ask('yes');

  claw.sent.length = 0;
  claw.script([['write', { path: join(folder, 'report.md'), content: 'All well' }]], 'Written.');
  await claw.cli('job run', [claw.jobs.list()[0].id]);
  await claw.idle();
  expect([claw.texts(), readFileSync(join(folder, 'report.md'), 'utf8')]).toEqual([['Written.'], 'All well']);
});

test('a job that lacks a folder is not called done, names the fix once, and works after it', async () => {
  freezeTime(START);
  const claw = await startGateway();
  const folder = realpathSync(tempDir());
  await claw.call('schedule', { text: 'Write the report', every: '1h', kind: 'isolated' });
  const [{ id }] = claw.jobs.list();
  async function runByClock() {
    claw.script([['write', { path: join(folder, 'report.md'), content: 'All well' }]], 'HEARTBEAT_OK');
    await claw.pass(HOUR, HOUR);
    return (await claw.runs(id))[0].status;
  }

  claw.sent.length = 0;
  expect([await runByClock(), await runByClock()]).toEqual(['blocked', 'blocked']);
  expect(claw.texts()).toEqual([expect.stringContaining(`claw grant add --folder ${folder}`)]);
  await claw.cli('grant add', [], { folder });
  expect(await runByClock()).toBe('answered');
  expect(readFileSync(join(folder, 'report.md'), 'utf8')).toBe('All well');
});
