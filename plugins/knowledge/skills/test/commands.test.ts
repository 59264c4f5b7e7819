// Making, checking, testing, running and finding skills from the command line.
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Home, homeWithModel } from '../../../../test/support/home.ts';
import { toolResults } from '../../../../test/support/script.ts';
import {
  addFiles,
  addSkill,
  isSubagent,
  sandboxTest,
  SHARED,
  WORKSPACE,
} from '../../../../test/support/skills.ts';
import { inTerminal, terminalTest } from '../../../../test/support/terminal.ts';

const containing = (text) => expect.stringContaining(text);

sandboxTest('a new skill passes its check and its test as it is, and is never overwritten', async () => {
  const home = new Home();
  await home.run('skill', 'new', 'word-count');
  expect(await home.run('skill', 'check', 'word-count')).toBe('word-count follows the specification.');
  expect(await home.run('skill', 'test', 'word-count')).toContain('1 of 1 test file passed');
  expect((await home.try('skill', 'new', 'word-count')).stderr).toContain('exists already');
  expect((await home.try('skill', 'new', 'Word Count')).stderr).toContain('such as "word-count"');
});

sandboxTest(
  'skills work by the paths that the model is given, in a linked agent folder with a space',
  async () => {
    const { home, model } = await homeWithModel();
    const folder = addFiles(home, 'my dotfiles/main', { 'two.txt': 'one two' });
    symlinkSync(folder, `${dirname(home.write('agents/.keep', ''))}/main`);
    await home.run('skill', 'new', `${folder}/skills/word-count`);
    const lesson = { name: 'tides', description: 'Predicts tides.', instructions: 'Look at the moon.' };
    model.script(
      [
        ['skill', { name: 'word-count' }],
        ['save_skill', lesson],
      ],
      (request) => {
        const [loaded, saved] = toolResults(request);
        const count = /^sh .*(?=FILE)/m.exec(loaded)[0];
        return [['shell', { command: `${count} two.txt; tail -n 1 "${/Saved (.*\.md)/.exec(saved)[1]}"` }]];
      },
    );
    await home.run('ask', 'Go');
    expect(toolResults(model.requests.at(-1))).toEqual(['2\nLook at the moon.']);
  },
);

test('check gives the file and line of each finding, and fails on an error', async () => {
  const home = new Home();
  addSkill(home, 'notes', {
    version: '1.0',
    body: '[Here](here.md) and [gone](gone.md)',
    files: { 'here.md': '' },
  });
  expect(await home.try('skill', 'check', 'notes/SKILL.md')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /^notes\/SKILL.md:4: error: "version".*\nnotes\/SKILL.md:6: warning: .*gone.md.*\n1 error/,
    ),
  });
  expect((await home.try('skill', 'check', '.')).stderr).toContain('has no SKILL.md');
});

sandboxTest('tests reach only what the skill declares, once the user has agreed to that', async () => {
  const serve = async () => {
    const server = createServer((_, response) => response.end('hello'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return `127.0.0.1:${server.address().port}`;
  };
  const [declared, undeclared] = [await serve(), await serve()];
  const home = new Home();
  const diary = `${addFiles(home, 'private', { diary: 'marker' })}/diary`;
  const files = {
    'tests/a.test.sh': `curl -fsS http://${declared}/`,
    'tests/b.test.sh': `curl -fsS http://${undeclared}/`,
    'tests/c.test.sh': `cat ${diary}`,
  };
  addSkill(home, 'fetcher', { metadata: { 'claw-hosts': declared }, files });
  expect(await home.try('skill', 'test', 'fetcher')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: containing(declared),
  });

  const { code, stdout } = await home.try('skill', 'test', 'fetcher', '--yes');
  expect([code, stdout.match(/^(ok|FAIL) +\S+/gm)]).toEqual([
    1,
    ['ok   tests/a.test.sh', 'FAIL tests/b.test.sh', 'FAIL tests/c.test.sh'],
  ]);
});

test("run prints a skill's result, and leaves the owner's conversation as it was", async () => {
  const { home, model } = await homeWithModel();
  addSkill(home, `${WORKSPACE}/greet`, { body: 'Greet $ARGUMENTS.' });
  addSkill(home, `${SHARED}/tides`);
  addFiles(home, '.', { 'port.txt': 'Oslo' });
  model.script(
    'Hello, Ada',
    [['read', { path: 'port.txt' }]],
    ({ messages }) => `High in ${messages.at(-1).content as string}`,
  );
  expect(await home.run('skill', 'run', 'greet', 'Ada')).toBe('Hello, Ada');
  expect(model.requests[0].messages.at(-1).content).toContain('Greet Ada.');

  expect(await home.try('skill', 'run', 'tides')).toMatchObject({ code: 1, stderr: containing('--yes') });
  expect(await home.run('skill', 'run', 'tides', 'When?', '--file', 'port.txt', '--yes')).toBe(
    'High in Oslo',
  );
  expect(model.requests.slice(1).every(isSubagent)).toBe(true);
  await home.run('ask', 'hi');
  expect(model.requests.at(-1).messages).toHaveLength(2);
});

terminalTest(
  'on a terminal a grant is asked about, and a yes covers only the files that were shown',
  async () => {
    const home = new Home();
    addSkill(home, `${SHARED}/tides`, { metadata: { 'claw-hosts': 'tides.example' } });
    const terminal = inTerminal(home, ['skill', 'grant', 'tides']);
    await terminal.shows('hosts: tides.example');
    addSkill(home, `${SHARED}/tides`, { metadata: { 'claw-hosts': 'other.example' } });
    await terminal.answer('Accept that?', 'Left');
    await terminal.shows('hosts: other.example');
    await terminal.answer('Accept that?', 'Left');
    await terminal.shows('[exit 0]');
    expect((await home.json('skill', 'info', 'tides')).granted.hosts).toEqual(['other.example']);
  },
);

test('search looks at the installed skills, and at a market when a plugin provides one', async () => {
  const home = new Home({ plugins: { marketplace: { enabled: false } } });
  addSkill(home, `${SHARED}/binder`, { description: 'Merges and splits PDF files.' });
  addSkill(home, `${SHARED}/chaxi`, { description: '查询港口的潮汐表' });
  const names = async (...args) =>
    (await home.json('skill', 'search', ...args, '--limit', '1')).map(({ name }) => name);
  expect(await names('merging', 'PDFs')).toEqual(['binder']);
  expect(await names('明天的潮汐？')).toEqual(['chaxi']);
  expect(await names('"* NEAR(')).toEqual([]);

  await home.install(
    'market',
    { contributes: { skillMarkets: { mine: {} } } },
    `export default (ctx) => ctx.add('skillMarkets', 'mine', { search: async (query) => [{ name: '@ada/' + query, description: '' }] });`,
  );
  expect([await names('pdf'), await names('pdf', '--installed')]).toEqual([['@ada/pdf'], ['binder']]);
  expect((await home.try('skill', 'info', 'pdf')).stderr).toContain('The nearest are: binder');
});
