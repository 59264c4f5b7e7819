import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { runOperation, tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { quickHomeWithModel } from '../../../../test/support/in-process.ts';
import { needsSandbox, put } from '../../../../test/support/sandbox.ts';
import { startUndo, treeOf } from './support.ts';

needsSandbox();

const git = (cwd, line) =>
  execFileSync('sh', ['-c', `git -c user.name=Ann -c user.email=ann@example.com ${line}`], {
    cwd,
  }).toString();

test('claw undo brings back an overwritten file, a deleted folder and a repository, after asking', async () => {
  const { home, model } = await quickHomeWithModel();
  const project = join(home.userHome, 'site');
  put(join(project, 'notes.txt'), 'mine');
  put(join(project, 'photos/a.jpg'), 'a', 0o600);
  put(join(project, 'photos/2019/b.jpg'), 'b');
  put(join(project, 'lib/.env'), 'KEY=from-the-project');
  git(join(project, 'lib'), 'init -q && git add . && git -c user.name=A -c user.email=a@b commit -qm first');
  utimesSync(join(project, 'photos/a.jpg'), 1e9, 1e9);
  const before = treeOf(project);
  await home.run('grant', 'add', '--folder', project);
  expect(await home.run('undo', '--yes')).toBe('There is nothing to undo.');

  model.script(
    [['write', { path: join(project, 'notes.txt'), content: 'gone' }]],
    [['shell', { command: 'rm -rf photos lib/.git; echo new > new.txt', cwd: project }]],
    'Done.',
  );
  expect(await home.run('ask', 'Clean up.')).toMatch(
    /^Done.\n\nDeleted `~\/site\/lib\/.git\/` \(\d+ files\), `~\/site\/photos\/` \(2 files\). Overwrote `~\/site\/notes.txt`. `claw undo` takes that back.$/,
  );
  const after = treeOf(project);
  const [listed] = await home.json('undo', 'list');
  expect(listed).toMatchObject({ number: 1, by: 'chat', state: 'done', request: 'Clean up.' });
  expect([listed.changed, listed.created]).toEqual([
    [join(project, 'notes.txt')],
    [join(project, 'new.txt')],
  ]);

  const unconfirmed = await home.try('undo');
  expect(unconfirmed.code).toBe(1);
  expect(unconfirmed.stderr).toContain(
    '~/site/photos/ (2 files)\nPut back as it was:\n  ~/site/notes.txt\nRemove:',
  );
  expect(treeOf(project)).toEqual(after);

  expect(await home.run('undo', '--yes')).toMatch(/^Undid change 1 \(.*"Clean up."\).\nBrought back:/);
  expect(treeOf(project)).toEqual(before);
  expect(statSync(join(project, 'photos/a.jpg')).mtimeMs).toBe(1e12);
  expect(git(join(project, 'lib'), 'log --format=%s')).toBe('first\n');
  expect(await home.run('undo', 'list')).toMatch(
    /^1 .* main +chat +undone +\d+ deleted, 1 changed, 1 created/m,
  );

  model.script('Hello.');
  await home.run('ask', 'Hi.');
  expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/The owner used undo.*notes\.txt/);

  await home.run('undo', '--redo', '--yes');
  expect(treeOf(project)).toEqual(after);

  // The copies are in no backup, and a home that is restored from one goes on without them.
  const backup = join(tempDir(), 'backup.tar.gz');
  await home.run('backup', backup);
  expect(execFileSync('tar', ['-tzf', backup]).toString()).not.toMatch(/undo\/cache/);
  home.env.CLAW_HOME = join(home.userHome, 'elsewhere');
  await home.run('restore', backup, '--yes');
  expect(await home.run('undo', '--yes')).toBe('There is nothing to undo.');
});

test('/undo shows what it means and asks once, and /redo reverses it', async () => {
  const claw = await startUndo();
  const file = put(join(claw.project, 'a.txt'), 'first');
  await claw.ask('Hello.');
  expect(claw.kernel.status().find(({ id }) => id === 'undo').state).toBe('idle');

  const reply = await claw.turn(['find . -mindepth 1 -delete']);
  expect(reply).toBe(`Done.\n\nDeleted \`${file}\`. \`/undo\` takes that back.`);
  claw.answers.push('No');
  await claw.command('/undo');
  expect(existsSync(file)).toBe(false);

  expect(await claw.command('/undo')).toContain(`Brought back:\n  ${file}`);
  expect(claw.questions).toHaveLength(2);
  expect(claw.questions[1]).toContain(`Bring back:\n  ${file}`);
  expect(readFileSync(file, 'utf8')).toBe('first');
  expect(await claw.command('/undo')).toBe('There is nothing to undo.');
  expect(await claw.command('/redo')).toMatch(/^Redid change 1/);
  expect(existsSync(file)).toBe(false);
  expect(await claw.command('/redo')).toBe('There is nothing to redo.');
  expect(await claw.command('/undo that')).toContain('is not the number of a change');
});

test('the tool takes back the last change with no question, even one of the same turn', async () => {
  const claw = await startUndo();
  const file = put(join(claw.project, 'a.txt'), 'first');
  await claw.turn(['echo second > a.txt']);
  expect(await claw.turn([['undo', {}]])).toMatch(/^Done.\n\nUndid change 1 /);
  expect(claw.lastResult()).toMatch(/^Undid change 1 .*\nPut back as it was:/);
  expect(readFileSync(file, 'utf8')).toBe('first');

  expect(await claw.turn(['rm a.txt', ['undo', {}], 'echo b > b.txt'])).not.toContain('Deleted');
  expect(await claw.command('/undo')).toMatch(/^Undid change 3/);
  expect(Object.keys(treeOf(claw.project))).toEqual(['', '/a.txt']);
  expect(claw.questions).toHaveLength(1);
});

test("a reply tells only of the owner's files that it deleted or overwrote", async () => {
  const claw = await startUndo();
  claw.write('mine.txt', 'mine\n');
  claw.write('MEMORY.md', 'Old.\n');
  put(join(claw.project, 'docs/a.txt'), 'a');
  put(join(claw.project, 'log.txt'), 'a');
  git(claw.project, 'init -q');
  const inWorkspace = (command) => ['shell', { command }];

  const quiet = [
    ['write', { path: 'MEMORY.md', content: 'New.\n' }],
    inWorkspace('echo 1 > scratch; echo more >> mine.txt'),
    'mv docs papers; echo b >> log.txt; chmod 600 log.txt; git add .; git commit -qm a; git gc -q',
  ];
  expect(await claw.turn(quiet)).toBe('Done.');
  expect(await claw.turn([inWorkspace('echo 2 > scratch'), 'git commit -qm b --amend; git gc -q'])).toBe(
    'Done.',
  );
  expect(await claw.turn([inWorkspace('rm scratch; echo theirs > mine.txt')])).toBe(
    'Done.\n\nOverwrote `mine.txt`. `/undo` takes that back.',
  );

  // The sandbox's placeholders for the standing files are no change.
  await claw.turn([inWorkspace('ls -a')]);
  expect(await claw.command('/undo')).toMatch(
    /^Undid change 3 [^]*back:\n {2}scratch\n.*\n {2}mine.txt\n```/,
  );
});

test('a write of the same size and time is noticed', async () => {
  const claw = await startUndo();
  const file = put(join(claw.project, 'a.txt'), 'one');
  await claw.turn(['cp -p a.txt /tmp/a; printf two > a.txt; touch -r /tmp/a a.txt']);
  await claw.command('/undo');
  expect(readFileSync(file, 'utf8')).toBe('one');
});

test('a move is told from the deletion of its twin, and listed as a move', async () => {
  const { project, ...claw } = await startUndo();
  for (const name of ['invoice (1).pdf', 'invoice.pdf', 'a.txt']) put(join(project, name), name.slice(-3));
  const reply = await claw.turn([
    ['write', { path: 'USER.md', content: 'Vegetarian.' }],
    `rm 'invoice (1).pdf'; mv invoice.pdf ${claw.workspace}; mv a.txt b.txt`,
  ]);
  expect(reply).toBe(`Done.\n\nDeleted \`${project}/invoice (1).pdf\`. \`/undo\` takes that back.`);
  const { text } = await runOperation(claw.kernel, 'undo list', { limit: 5 });
  expect(text).toMatch(/ 1 deleted, 2 moved, the agent's notes +Tidy up/);
});

test('a question shows no file for being outside the grants, no bytes, and only the start of a long text', async () => {
  const claw = await startUndo();
  const folder = join(tempDir(), 'Archive');
  const conversation = claw.history.open({ id: 'owner', agent: 'main', audience: 'private' });
  const turn = {
    id: 'by-hand',
    conversation,
    inputs: [],
    origin: 'owner',
    signal: new AbortController().signal,
  };
  const actor = { turn, signal: turn.signal, rights: await claw.policy.rights(turn), exposed: false };
  async function undoMaking(path, work) {
    const change = await claw.policy.beginChange(actor, path);
    work();
    await change.disposeAsync();
    await claw.command('/undo');
    expect(existsSync(path)).toBe(false);
    return claw.questions.at(-1);
  }
  const outside = await undoMaking(folder, () => put(join(folder, 'a.txt'), 'its words'));
  expect(outside).toContain('This would write outside the workspace and the granted folders.');
  expect(outside).not.toContain('its words');

  const hooks = join(claw.project, '.git/hooks');
  const ruled = await undoMaking(hooks, () => {
    put(join(hooks, 'pre-commit'), 'line\n'.repeat(500));
    put(join(hooks, 'pre-push'), '\0its bytes');
  });
  expect(ruled).toMatch(/\(\d+ more lines\)\n.*pre-push \(not text\)/);
  expect(ruled.split('\n').length).toBeLessThan(60);
});
