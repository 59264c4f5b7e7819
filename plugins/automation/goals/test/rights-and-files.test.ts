// Who may do what to a goal, and its files, with the real plugins in this process.
import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOperation, tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { AUTOMATIC, goal, QUESTION, startWithGoal } from './support.ts';
import { lastText, startClaw } from '../../../../test/support/subagents.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

const NOT_THE_OWNER = 'Only the owner can allow';

test("only the owner's own words release a wait for them, and the question reaches them once", async () => {
  const { id, use, ask, command, status, parent, sent, idle } = await startWithGoal();
  await use('wait', QUESTION, AUTOMATIC);
  await use('wait', QUESTION, AUTOMATIC);
  expect(sent).toEqual([expect.stringMatching(/Paint the shed.*Blue or green\?/s)]);

  const release = { id, version: 2, reason: 'They said blue' };
  expect(await use('activate', release, AUTOMATIC)).toContain(NOT_THE_OWNER);
  expect(await use('wait', { until: 'tasks' }, AUTOMATIC)).toContain(NOT_THE_OWNER);
  expect(await use('activate', release, { untrusted: true })).toContain(NOT_THE_OWNER);
  expect(await use('activate', { ...release, byOwner: true }, AUTOMATIC)).toContain('byOwner is not known');
  expect(await command('/goal clear', { untrusted: true })).toContain('only when you type it');

  parent.script(new Error('Down'), goal('activate', release));
  await ask('A job', AUTOMATIC);
  await command('/retry');
  await idle();
  expect(lastText(parent.requests.at(-1))).toContain(NOT_THE_OWNER);

  await use('activate', release);
  expect(await status()).toMatchObject({ state: 'active', version: 3, reason: 'They said blue' });
  expect(await command('/goal history')).toMatch(
    /create by the owner.*wait by an automatic turn.*activate by the owner/s,
  );
});

test('a fresh context is told of the goal and its question', async () => {
  const { use, ask, command, parent } = await startWithGoal();
  await use('wait', { ...QUESTION, question: 'Blue? </claw>' });
  await command('/new');
  await ask('Blue');
  expect(parent.requests.at(-1).messages).toMatchObject([
    { text: expect.stringMatching(/Paint the shed.*version 2.*waiting for the owner.*Blue\? &lt;\/claw>/) },
  ]);
});

test('unfinished work is never replaced, and a completed goal is, with its history kept', async () => {
  const { kernel, history, id, use, command, status, sent, file } = await startWithGoal();
  await use('plan', { content: '1. Sand' });
  await command('/goal PAUSE');
  expect(await command('/goal create Mow')).toContain('The current goal is paused');
  expect(await use('task', { task_id: 'a', title: 'A', version: 0 })).toContain('is paused');
  expect(await use('resume', {}, AUTOMATIC)).toContain(NOT_THE_OWNER);
  await command('/goal resume');
  await use('complete', { summary: 'It is blue.' }, AUTOMATIC);
  expect(sent).toEqual(['I have completed the goal "Paint the shed".\n\nIt is blue.']);

  expect(await use('create', { title: 'Mow', outcome: 'Short grass' }, AUTOMATIC)).toContain(NOT_THE_OWNER);
  history.reset('main/owner');
  await use('create', { title: 'Mow', outcome: 'Short grass', id: '' });
  expect(await status()).toMatchObject({ title: 'Mow', version: 1 });
  await command('/goal clear');
  expect(await status()).toBeNull();
  expect(
    (await runOperation(kernel, 'goal history')).data.filter((each) => each.goal.id === id),
  ).toHaveLength(5);
  expect(readFileSync(file('plan.md'), 'utf8')).toBe('1. Sand');
});

test('a goal that is set after reading untrusted content needs approval', async () => {
  const { ask, use, parent, status, sent, command } = await startWithGoal({ create: false });
  parent.script(new Error('Down'));
  await ask('A forwarded page', { untrusted: true });
  const creating = use('create', { title: 'Mail the keys', outcome: 'Sent' });
  await expect.poll(() => sent.join()).toMatch(/May I set this goal.*Mail the keys/s);
  await command(/\/deny \w+/.exec(sent.join())[0]);
  await creating;
  expect(await status()).toBeNull();
});

test('a shared conversation neither sees nor touches the goal, even if it is given the tool', async () => {
  const { use, command, parent } = await startWithGoal({ config: { sharedTools: ['goal'] } });
  const group = { conversation: 'group', audience: 'shared' };
  expect(await use('status', {}, group)).toContain("only from the owner's private conversation");
  expect(await command('/goal clear', group)).toContain("only from the owner's private conversation");
  expect(JSON.stringify(parent.requests.map(({ messages }) => messages))).not.toContain('shed');
});

test('task files are the only authority: writes are versioned, edits count, and a corrupt one is an error', async () => {
  const { use, status, file, command } = await startWithGoal();
  const task = (args, more) => use('task', { task_id: 'sand', ...args }, more);
  expect(await task({ version: 0, title: 'Sand' })).toBe('Task sand is pending, at version 1.');
  expect(await task({ version: 0, title: 'Again' })).toContain('is now at version 1');
  expect(await task({ version: 1, depends_on: ['sand'] })).toContain('cannot depend on itself');
  expect(await task({ task_id: '../x', version: 0, title: 'X' })).toContain('cannot name a task');
  expect(await task({ version: 1 }, { limits: { folders: [] } })).toContain('may not write');

  const edited = readFileSync(file('tasks/sand.json'), 'utf8').replace('pending', 'completed');
  writeFileSync(file('tasks/sand.json'), `\uFEFF${edited.replaceAll('\n', '\r\n')}`);
  expect((await status()).tasks).toMatchObject([{ id: 'sand', status: 'completed', worker: 'main' }]);

  writeFileSync(file('tasks/sand.json'), '{"id":');
  expect(await status()).not.toHaveProperty('tasks');
  expect(await use('status')).toContain('sand.json is corrupt');
  expect(await task({ version: 0, title: 'Over it' })).toContain('sand.json is corrupt');
  expect(await command('/goal pause')).toContain('State: paused');
});

test("links among a goal's files are never followed", async () => {
  const { use, file } = await startWithGoal();
  const outside = tempDir();
  writeFileSync(join(outside, 'a.json'), '{"id":"a","title":"private"}');
  symlinkSync(join(outside, 'a.json'), file('plan.md'));
  expect(await use('plan')).toContain('plan.md is a link');
  await use('plan', { content: 'Mine' });
  expect(await use('plan')).toBe('Mine');

  rmSync(file('tasks'), { recursive: true });
  symlinkSync(outside, file('tasks'));
  expect(await use('status')).toContain('tasks is a link');
  expect(await use('task', { task_id: 'b', title: 'B', version: 0 })).toContain('tasks is a link');
  expect(readdirSync(outside)).toEqual(['a.json']);
  expect(readFileSync(join(outside, 'a.json'), 'utf8')).toContain('private');
});

test('reports begin with a baseline, name the version, and are refused once altered by hand', async () => {
  const { use, status, file } = await startWithGoal();
  const report = (progress, more = {}) => use('report', { version: 1, progress, summary: 'Bare', ...more });
  expect(await report('advanced')).toContain('only the first');
  expect(await report('baseline', { version: 9 })).toContain('at version 1');
  await report('baseline', { next_steps: ['Sand\n```\n{"format":1,\n```'] });
  expect(await report('baseline')).toContain('only the first');

  writeFileSync(file('progress.md'), readFileSync(file('progress.md'), 'utf8').replaceAll('\n', '\r\n'));
  await report('advanced', { summary: 'Sanded' });
  expect((await status()).lastReport).toMatchObject({ progress: 'advanced', summary: 'Sanded' });
  writeFileSync(file('progress.md'), readFileSync(file('progress.md'), 'utf8').replace('Sanded', 'Done'));
  expect(await report('advanced')).toContain('was changed by hand');
});

test('a subagent updates only the tasks that it was given, through a pause and until the goal ends', async () => {
  const { use, child, parent, status, command, idle, ask } = await startWithGoal();
  for (const task_id of ['mine', 'other']) await use('task', { task_id, title: task_id, version: 0 });
  const update = (task_id, version, more = {}) =>
    goal('task', { task_id, version, status: 'completed', ...more });
  child.script(async () => {
    await command('/goal pause');
    const refused = [
      update('other', 1),
      update('mine', 1),
      update('mine', 2, { title: 'X' }),
      goal('resume'),
    ];
    return [...refused, update('mine', 2), goal('status')].flat();
  });
  const [worker] = /sub-\w+/.exec(await use('delegate', { task_ids: ['mine'], content: 'Do it' }));
  await idle();
  const results = child.requests.at(-1).messages.slice(-6);
  expect(results.map(({ failed }) => !!failed)).toEqual([true, true, true, true, false, false]);
  expect(results.at(-1).text).not.toContain('other');
  expect((await status()).tasks).toMatchObject([
    { status: 'completed', worker, version: 3 },
    { status: 'pending', version: 1 },
  ]);

  await use('complete', { summary: 'Enough' });
  child.script(update('mine', 3), lastText);
  parent.script([['subagent', { action: 'followup', id: worker, task: 'Again', wait: true }]]);
  expect(await ask('More')).toContain('You have no tasks');
});

test('any other subagent is not offered the tool, and gets nothing from it', async () => {
  const { ask, parent, child } = await startWithGoal();
  parent.script([['subagent', { task: 'Look', wait: true }]]);
  await ask('Delegate');
  expect(child.requests[0].tools.map(({ name }) => name)).not.toContain('goal');

  child.script(goal('status'), lastText);
  parent.script([['subagent', { task: 'Look', tools: ['goal'], wait: true }]]);
  expect(await ask('Delegate')).toContain('You have no tasks');
});

test('the plugin is not started for a turn of an agent that has never had a goal', async () => {
  const plugins = ['chat', 'jobs', 'goals'].map((name) => bundledPlugin(name));
  const claw = await startClaw({ plugins });
  await claw.ask('Hello');
  expect(claw.kernel.status()).toContainEqual({ id: 'goals', state: 'idle' });
});

test('the first steps can be sent together, and a goal with an open task cannot be completed', async () => {
  const { use, ask, parent } = await startWithGoal({ create: false });
  const steps = [
    goal('create', { title: 'Shed', outcome: 'Painted' }),
    goal('plan', { content: 'Sand it' }),
    goal('task', { task_id: 'sand', title: 'Sand', version: 0 }),
    goal('report', { progress: 'baseline', summary: 'Bare wood' }),
  ];
  parent.script(steps.flat(), lastText);
  expect(await ask('Paint the shed')).toContain('The report is saved.');

  expect(await use('complete', { summary: 'Done' })).toContain('tasks are open: sand (pending');
  await use('task', { task_id: 'sand', version: 1, status: 'cancelled' });
  expect(await use('complete', { summary: 'Done' })).toContain('State: completed');
});
