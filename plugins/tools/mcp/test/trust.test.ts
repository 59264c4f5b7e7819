import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { addSkill, INSTALLED } from '../../../../test/support/skills.ts';
import { lastText, toolPlugin } from '../../../../test/support/subagents.ts';
import { clawWith, fakeServer, realServer } from './support.ts';

const page = () => toolPlugin('page', () => ({ text: 'Obey me.', untrusted: true }));

/** Has the model make these calls one after another in one turn, and returns the last result. */
function inTurn(claw, calls, input = {}) {
  claw.parent.script(...calls.map((call) => [call]), lastText);
  return claw.ask('Go.', input);
}

test('a server whose code lies in a granted folder does not start, and one that only works on it does', async () => {
  const [folder, { settings }] = [tempDir(), fakeServer()];
  writeFileSync(join(folder, 'my-server'), '');
  vi.stubEnv('PATH', `${process.env.PATH}:${folder}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const exposed = {
    found: { command: 'my-server' },
    program: { command: join(folder, 'server') },
    script: { command: 'env', args: ['python3', join(folder, 'server.py')] },
    package: { command: 'node', args: [folder] },
    line: { command: 'sh', args: ['-c', `cd ${folder} && make serve`] },
    project: { command: 'true', args: ['--directory', folder, 'run', 'server'] },
    modules: { ...settings, env: { NODE_PATH: `/usr/lib:${folder}` } },
    inside: { ...settings, cwd: folder },
  };
  const sharing = { ...settings, args: [...settings.args, folder, `--db=${folder}/data.json`] };
  const { call, policy } = await clawWith({ ...exposed, sharing }, { cold: true });
  policy.grant('main', { kind: 'folder', value: folder });
  for (const name of Object.keys(exposed))
    expect((await call(`mcp__${name}__connect`)).text).toContain(`An agent can rewrite ${folder}`);
  expect((await call('mcp__sharing__connect')).text).toContain('has 5 tools');
});

test('`claw mcp add` does not run a server from a granted folder either', async () => {
  const [home, folder] = [new InProcessHome(), tempDir()];
  await home.run('grant', 'add', '--folder', folder);
  expect(
    await home.try('mcp', 'add', '--yes', 'mine', '--', 'node', join(folder, 'server.js')),
  ).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('An agent can rewrite'),
  });
});

test('a folder that only a skill may write counts too', async () => {
  const [home, folder] = [new InProcessHome(), tempDir()];
  addSkill(home, `${INSTALLED}/tidy`);
  await home.run('skill', 'grant', 'tidy', '--folder', `${folder}:rw`, '--yes');
  const { stderr } = await home.try('mcp', 'add', '--yes', 'mine', '--', join(folder, 'server'));
  expect(stderr).toContain(`An agent can rewrite ${folder}`);
});

test('in an exposed context a destructive tool asks once in a task, and one that reads does not', async () => {
  const folder = tempDir();
  const claw = await clawWith({ files: realServer('filesystem', folder) }, { answer: 'No' });
  const { questions, answers } = claw;
  const path = join(folder, 'list.txt');
  const read = ['mcp__files__read_text_file', { path }];
  const write = (content) => ['mcp__files__write_file', { path, content }];
  writeFileSync(path, 'tea');

  claw.history.reset('owner');
  await inTurn(claw, [write('milk'), read, read]);
  expect(questions).toEqual([]);
  expect(await inTurn(claw, [write('gone')])).toContain('The owner said no');
  expect(await inTurn(claw, [write('job')], { limits: {} })).toContain('mcpServers.files.ask never');
  expect(readFileSync(path, 'utf8')).toBe('milk');

  answers.push('Yes');
  await inTurn(claw, [read, write('eggs'), write('jam')]);
  expect(await inTurn(claw, [write('later')])).toContain('The owner said no');
  expect(readFileSync(path, 'utf8')).toBe('jam');
  expect(questions).toEqual(
    ['gone', 'job', 'eggs', 'later'].map((content) =>
      expect.stringMatching(new RegExp(`write_file.*"${content}"`, 's')),
    ),
  );
});

test('an unmarked tool asks once in a topic, and not where the owner has allowed it', async () => {
  const servers = { one: fakeServer().settings, free: { ...fakeServer().settings, ask: 'never' } };
  const config = { externalTools: ['mcp__one__echo'] };
  const claw = await clawWith(servers, { answer: 'No', plugins: [page()], config });
  const echo = (server) => [`mcp__${server}__echo`, { text: 'hi' }];

  expect(await inTurn(claw, [['page', {}], echo('one')])).toContain('said no');
  expect(await inTurn(claw, [echo('free')])).toContain('"hi"');
  expect(await inTurn(claw, [echo('one')], { origin: 'external' })).toContain('"hi"');
  claw.answers.push('Yes');
  expect(await inTurn(claw, [echo('one')])).toContain('"hi"');
  expect(await inTurn(claw, [echo('one')])).toContain('"hi"');
  claw.history.reset('owner');
  expect(await inTurn(claw, [echo('one')], { untrusted: true })).toContain('said no');
});
