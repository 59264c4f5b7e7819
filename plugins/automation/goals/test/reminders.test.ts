import { rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { AUTOMATIC, goal, startWithGoal } from './support.ts';
import { never } from '../../../../test/support/subagents.ts';

test('reminders stop at the cap, with one notice, until the owner speaks', async () => {
  const { remind, settlesAt, ask, sent, status, reminders } = await startWithGoal({
    config: { goalMaxTurns: 3 },
  });
  await remind();
  await settlesAt(3);
  await ask('A job', AUTOMATIC);
  await ask('A forwarded message', { untrusted: true });
  await settlesAt(3);
  expect(sent).toEqual([expect.stringContaining('3 automatic turns in a row')]);
  expect(await status()).toMatchObject({ state: 'active', version: 1, fault: { kind: 'capped' } });
  expect(reminders().map(({ input }) => [input.origin, input.replyTo])).toEqual(
    Array.from({ length: 3 }, () => ['automatic', undefined]),
  );

  await ask('Go on');
  await settlesAt(6);
});

test('delegating from one result to the next counts against the cap too', async () => {
  const { use, ask, parent, child, idle, sent } = await startWithGoal({ config: { goalMaxTurns: 2 } });
  await use('task', { task_id: 'a', title: 'A', version: 0 });
  parent.standing = ({ messages }) =>
    messages.at(-1).role === 'tool' ? 'ok' : goal('delegate', { task_ids: ['a'], content: 'Again' });
  await ask('A job', AUTOMATIC);
  await idle();
  expect(child.requests).toHaveLength(2);
  expect(sent).toEqual([expect.stringContaining('goalMaxTurns')]);
});

test('a failed turn stops reminders and tells the owner, and a later success lifts that', async () => {
  const { remind, settlesAt, ask, parent, sent } = await startWithGoal();
  parent.script(new Error('The key was refused'));
  await remind();
  await settlesAt(1);
  expect(sent).toEqual([expect.stringContaining('The key was refused')]);

  parent.script('ok', goal('pause', { reason: 'Out of paint' }));
  await ask('A job', AUTOMATIC);
  await settlesAt(2);
  expect(sent.at(-1)).toMatch(/I have paused.*Out of paint/s);
});

test('/stop holds a goal until the owner lets it go on', async () => {
  const { remind, settlesAt, ask, command, parent } = await startWithGoal();
  parent.script(never);
  await remind();
  await expect.poll(() => parent.requests).toHaveLength(1);
  await command('/stop');
  await ask('A job', AUTOMATIC);
  await settlesAt(1);

  parent.script(goal('complete', { summary: 'Blue' }));
  await command('/goal resume');
  await settlesAt(2);
});

test('a turn that was cut off in a call holds the goal, through later successes, until it is resumed', async () => {
  const first = await startWithGoal();
  first.parent.script([['subagent', { task: 'Paint', wait: true }]]);
  first.child.script(never);
  await first.remind();
  await expect.poll(() => first.child.requests).toHaveLength(1);
  await first.kernel.stop();

  const { remind, settlesAt, ask, command, sent, status, idle, kernel } = await startWithGoal({
    home: first.home,
    config: { goalMaxTurns: 1 },
  });
  await (
    await kernel.load('daemons', 'inbox')
  )();
  await ask('Hello');
  await idle();
  await remind();
  await settlesAt(1);
  expect(sent).toEqual([expect.stringContaining('A turn ended as interrupted')]);
  expect((await status()).fault.kind).toBe('interrupted');
  await command('/goal resume');
  await settlesAt(2);
});

test('a reminder waits for the conversation and its subagents, and comes once', async () => {
  const { remind, settlesAt, say, parent, child, reminders, kernel } = await startWithGoal();
  const [thinking, working] = [Promise.withResolvers(), Promise.withResolvers()];
  parent.script(() => thinking.promise, 'Started', 'Read the result', goal('pause'));
  child.script(() => working.promise);
  say('Delegate', {
    conversation: (await kernel.find('chat')).conversation({ topic: 'Goal: Paint the shed' }).id,
  });
  await remind();
  await settlesAt(0);
  thinking.resolve([['subagent', { task: 'Paint', wait: false }]]);
  await expect.poll(() => parent.requests).toHaveLength(2);
  await settlesAt(0);
  working.resolve('Painted');
  await settlesAt(1);
  expect(reminders()[0].reply).toContain('State: paused');
});

test('a wait for tasks is woken only by a change of them, also one made while claw was down', async () => {
  const first = await startWithGoal();
  const save = (id, status) =>
    writeFileSync(first.file(`tasks/${id}.json`), JSON.stringify({ id, title: id, status }));
  await first.use('wait', { until: 'tasks' });
  await first.remind();
  await first.ask('Hello');
  await first.settlesAt(0);
  for (const id of ['a', 'b', 'c']) save(id, 'pending');
  await first.settlesAt(1);
  rmSync(first.file('tasks'), { recursive: true });
  await first.settlesAt(2);
  save('a', 'blocked');
  await first.settlesAt(3);
  await first.kernel.stop();

  save('a', 'completed');
  const { remind, settlesAt, status } = await startWithGoal({ home: first.home });
  await remind();
  await settlesAt(4);
  expect((await status()).state).toBe('waiting-tasks');
});

test('a reminder has no more rights than the turn that made the goal', async () => {
  const { use, remind, settlesAt, parent } = await startWithGoal({
    create: false,
    config: { goalMaxTurns: 1 },
  });
  await use('create', { title: 'T', outcome: 'O' }, { limits: { tools: ['goal'] } });
  parent.script([['write', { path: 'a', content: 'a' }]]);
  await remind();
  await settlesAt(1);
  expect(parent.requests.at(-1).messages.at(-1).text).toContain('There is no tool "write"');
});
