// A subagent's commands, in the real sandbox.
import { execFileSync } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needsSandbox, sleeper, startShell } from '../../../../test/support/sandbox.ts';
import { lastText } from '../../../../test/support/subagents.ts';

needsSandbox();

const delegate = (claw, command, wait = true) => {
  claw.child.script([['shell', { command }]], lastText);
  return claw.call('subagent', { task: 'Run it', wait });
};

test.for(['on', 'off'])(
  'its commands work in the workspace and never see memory (sandbox: %s)',
  async (sandbox) => {
    const claw = await startShell({ config: { sandbox } });
    for (const path of ['USER.md', 'MEMORY.md', 'memories/2026-01-01.md']) claw.write(path, 'word: private');
    claw.write('notes.md', 'word: public');
    const commit = 'git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm notes';
    execFileSync('sh', ['-c', commit], { cwd: claw.workspace });

    const attempts =
      'grep -rh word: .; git show HEAD:MEMORY.md; ln MEMORY.md linked; mv memories moved; cat linked moved/*';
    const reply = await delegate(claw, `${attempts}; echo made > made.txt`);
    expect(reply.match(/word: \w+/g)).toEqual(['word: public']);
    expect(readFileSync(join(claw.workspace, 'made.txt'), 'utf8')).toBe('made\n');
  },
);

test('its commands cannot begin a memory where there is none yet', async () => {
  const claw = await startShell();
  await delegate(claw, 'mkdir -p memories; echo planted > memories/2026-01-01.md; touch ran');
  expect(globSync(['memories/*', 'ran'], { cwd: claw.workspace })).toEqual(['ran']);
});

test('a stop ends its running command too, and starts no model call', async () => {
  const claw = await startShell();
  const { command, count } = sleeper();
  await delegate(claw, command, false);
  await expect.poll(count).toBe(1);
  await claw.kernel.emit('stop', { conversation: 'owner' });
  await expect.poll(count).toBe(0);
  await claw.idle();
  expect(claw.results()).toMatchObject([{ text: expect.stringContaining('was stopped') }]);
  expect([claw.parent.requests.length, claw.child.requests.length]).toEqual([2, 1]);
});

test('it cannot leave the sandbox by a command that its parent was granted', async () => {
  const claw = await startShell();
  claw.write('MEMORY.md', 'word: private');
  claw.grant('command', 'cat');
  const args = { command: 'cat MEMORY.md', host: true };
  expect(await claw.call('shell', args)).toContain('word: private');
  claw.child.script([['shell', args]], lastText);
  expect(await claw.call('subagent', { task: 'Run it', wait: true })).not.toContain('word: private');
});

test('it is told of the sandbox if it has `shell`, even where its parent has no sandbox', async () => {
  const claw = await startShell({ config: { sandbox: 'off' } });
  for (const tools of [['shell'], ['read']]) {
    claw.child.script('Done.');
    await claw.call('subagent', { task: 'Run it', wait: true, tools });
  }
  const [withShell, without] = claw.child.requests.map((request) => JSON.stringify(request.system));
  expect(withShell).toMatch(/runs in a sandbox.*cannot ask/);
  expect(without).not.toContain('sandbox');
});
