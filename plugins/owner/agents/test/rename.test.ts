import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { homeWithModel } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';

/** A home with the agent `work`, which has a bit of everything, and its near namesake `work-2`. */
async function start() {
  const { home, model } = await homeWithModel(
    { agents: { work: { heartbeatMinutes: 5 } } },
    undefined,
    InProcessHome,
  );
  const folder = tempDir();
  model.always('Noted.');
  for (const agent of ['work', 'work-2']) {
    await home.run('agent', 'new', agent);
    await home.run('ask', `The password of ${agent} is lighthouse`, '--agent', agent);
  }
  home.write('agents/work/MEMORY.md', 'Likes tea.\n');
  await home.run('grant', 'add', '--folder', folder, '--agent', 'work');
  await home.run(
    'job',
    'add',
    '--id',
    'tea',
    '--every',
    '1d',
    '--agent',
    'work',
    '--kind',
    'main',
    'Make tea',
  );
  await home.run('goal', 'create', 'Paint the shed', '--agent', 'work');
  return { home, model, folder };
}

const agentsOf = async (home) => (await home.json('agent', 'list')).map(({ name }) => name);

test.for(['with', 'without'])('a rename takes all that the agent has, %s a gateway', async (gateway) => {
  const { home, model, folder } = await start();
  await home.run('goal', 'pause', '--agent', 'work');
  if (gateway === 'with') await home.gateway();
  await home.run('agent', 'rename', 'work', 'office');

  expect(await agentsOf(home)).toEqual(['main', 'office', 'work-2']);
  expect(await home.run('config', 'get', 'agents.office.heartbeatMinutes')).toBe('5');
  expect(await home.run('grant', 'list', '--agent', 'office')).toContain(folder);
  expect(await home.run('goal', 'status', '--agent', 'office')).toContain('Paint the shed');
  expect((await home.json('usage')).map(({ agent }) => agent).toSorted()).toEqual(['office', 'work-2']);

  await home.run('job', 'run', 'tea');
  const sent = JSON.stringify(model.requests.at(-1).messages);
  for (const text of ['Likes tea.', 'The password of work is', 'Make tea']) expect(sent).toContain(text);
  expect(sent).not.toContain('work-2');
  expect(existsSync(join(home.dir, 'agents/work'))).toBe(false);
});

test('a removed agent leaves nothing to its namesake, and can be brought back whole', async () => {
  const { home, model, folder } = await start();
  expect(await home.run('agent', 'remove', 'work', '--yes')).toContain(
    'claw agent rename .removed-work work',
  );
  expect(await agentsOf(home)).toEqual(['main', 'work-2']);
  expect(await home.json('job', 'list')).toMatchObject([{ id: 'tea', paused: true }]);

  await home.run('agent', 'new', 'work');
  await home.run('ask', 'Hello', '--agent', 'work');
  expect(JSON.stringify(model.requests.at(-1).messages)).not.toMatch(/lighthouse|Likes tea/);
  expect(await home.json('grant', 'list', '--agent', 'work')).toEqual([]);

  await home.run('agent', 'rename', '.removed-work', 'back');
  await home.run('ask', 'Hello', '--agent', 'back');
  expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/(?=.*Likes tea).*lighthouse/);
  expect(await home.run('grant', 'list', '--agent', 'back')).toContain(folder);
});

test('what cannot be done is refused with its cause, and changes nothing', async () => {
  const { home } = await start();
  await home.run('config', 'set', 'hooks', '[{"on":"start","agent":"work","prompt":"Look around"}]');
  const refused = [
    [['rename', 'main', 'boss'], 'keeps its name'],
    [['rename', 'work', 'work-2'], 'exists already'],
    [['rename', 'work', '../out'], 'lower-case letters'],
    [['rename', 'wrok', 'office'], 'wrok'],
    [['remove', 'work', '--yes'], 'hooks.0.agent'],
  ] as const;
  for (const [words, cause] of refused)
    expect(await home.try('agent', ...words)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
  expect(await agentsOf(home)).toEqual(['main', 'work', 'work-2']);
  expect(await home.json('job', 'list')).toContainEqual(
    expect.objectContaining({ id: 'tea', agent: 'work' }),
  );
  expect((await home.try('doctor')).stdout).not.toContain('moving');
});
