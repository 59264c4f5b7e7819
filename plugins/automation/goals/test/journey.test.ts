// Goals through the built command.
import { expect, test } from 'vitest';
import { goal, QUESTION } from './support.ts';
import { Home } from '../../../../test/support/home.ts';
import { never } from '../../../../test/support/subagents.ts';
import { end, homeWithTelegram, lastSaid } from '../../../../test/support/telegram.ts';

const isChild = ({ messages }) => messages[0].content.startsWith('You are a subagent');
const afterCalls = ({ messages }) => messages.at(-1).role === 'tool';

test('a goal with two delegated tasks survives /new and SIGKILL, waits for the owner, and completes', async () => {
  const { home, model, ann, admit } = await homeWithTelegram();
  await admit(ann, '--owner');
  const tasks = ['sand', 'prime'];
  let killed = false;
  let id;

  function child(request) {
    if (!killed) return never();
    const task_id = lastSaid(request);
    return afterCalls(request)
      ? 'Done'
      : goal('task', { task_id, version: 2, status: 'completed', evidence: ['photo'] });
  }
  function parent(request) {
    const said = lastSaid(request);
    if (afterCalls(request) || said.startsWith('Subagent')) return 'Noted';
    if (said === 'Paint the shed')
      return [['skill', { name: 'goals' }], ...goal('create', { title: 'Shed', outcome: 'Painted' })];
    if (said === 'Blue') return goal('activate', { id, version: 5, reason: 'They chose blue' });
    if (said.includes('have changed'))
      return [
        goal('activate', { id, version: 3, reason: 'Both have photos' }),
        goal('wait', QUESTION),
        goal('complete', { summary: 'Too soon' }),
      ].flat();
    if (killed) return goal('complete', { summary: 'The shed is blue.' });
    return [
      goal('plan', { content: 'Sand, prime, paint' }),
      goal('report', { version: 2, progress: 'baseline', summary: 'Bare wood' }),
      ...tasks.map((task_id) => goal('task', { task_id, title: task_id, version: 0 })),
      ...tasks.map((task_id) => goal('delegate', { task_ids: [task_id], content: task_id })),
      goal('wait', { until: 'tasks' }),
    ].flat();
  }
  model.always((request) => (isChild(request) ? child(request) : parent(request)));

  const gateway = await home.gateway();
  await ann.ask('Paint the shed');
  expect(JSON.stringify(model.requests[1])).toContain('A task marked completed is a claim');
  await expect.poll(() => model.requests.filter(isChild)).toHaveLength(2);
  expect(await home.run('ask', '--topic', 'Goal: Shed', '/new')).toContain('Started a fresh context.');
  const waiting = await home.json('goal');
  expect(waiting).toMatchObject({
    state: 'waiting-tasks',
    tasks: [{ status: 'in_progress' }, { status: 'in_progress' }],
  });
  id = waiting.id;
  await end(gateway, 'SIGKILL');
  killed = true;

  await home.gateway();
  const view = home.start(['goal', 'watch']);
  await expect.poll(() => ann.texts.join()).toContain('Blue or green?');
  await expect.poll(() => view.stdout).toMatch(/waiting for the owner.*prime \(completed.*sand \(completed/s);
  await ann.ask('Blue');
  await expect.poll(() => view.stdout).toContain('State: completed');
  await expect.poll(() => ann.texts.join()).toContain('The shed is blue.');

  expect(ann.texts.filter((text) => /Blue or green|completed/.test(text))).toHaveLength(2);
  expect((await home.json('goal', 'history')).map(({ action, byOwner }) => `${action} ${byOwner}`)).toEqual([
    'create true',
    'plan false',
    'wait false',
    'activate false',
    'wait false',
    'activate true',
    'complete false',
  ]);
  expect(home.read(`agents/main/.goals/${id}/plan.md`)).toBe('Sand, prime, paint');
  expect(home.read(`agents/main/.goals/${id}/progress.md`)).toContain('- Summary: Bare wood');
});

test('claw goal works without a gateway, and fails with the cause', async () => {
  const home = new Home();
  expect(await home.run('goal', 'create', 'Paint', 'the shed')).toMatch(
    /^Goal: Paint the shed.*claw gateway start/s,
  );
  home.write(`agents/main/.goals/${(await home.json('goal')).id}/tasks/a.json`, '[]');
  const [corrupt, unknown] = await Promise.all([home.try('goal'), home.try('goal', '--agent', 'nobody')]);
  expect(corrupt).toMatchObject({ code: 1, stdout: expect.stringContaining('a.json is corrupt') });
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining('no agent "nobody"') });
});
