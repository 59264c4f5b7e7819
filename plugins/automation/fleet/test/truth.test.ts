// What a deploy, the health check and the doctor say when a fleet is not as its owner thinks.
import { spawnSync } from 'node:child_process';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { deployed, saying, sourceFolder } from '../../../../test/support/fleet.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { put } from '../../../../test/support/sandbox.ts';

const hasPython = spawnSync('python3', ['--version']).status === 0 || !!process.env.CI;

function withJob(script, message, more = {}) {
  return {
    scripts: ['scripts/heartbeat.sh', script],
    crons: [{ name: 'digest', cron: '0 9 * * *', message }],
    ...more,
  };
}

test.for([
  ['scripts/digest.py', 'python3', 'def run(:\n', 'digest.py: invalid syntax'],
  ['scripts/digest.ts', 'node', 'const a: = 1;\n', 'digest.ts: '],
  ['scripts/digest.sh', 'sh', 'if true; then\n', 'digest.sh: '],
  ['scripts/digest.py', 'pyton3', 'pass\n', 'pyton3, and there is no such program'],
])(
  '%s, run with %s, stops the deploy when it could not start',
  async ([path, program, code, problem], { skip }) => {
    skip(program === 'python3' && !hasPython, 'needs python3');
    const fix = sourceFolder(withJob(path, `run ${program} ${path}`));
    fix.write(path, code);
    expect(await fix.refused()).toContain(problem);
    expect(await fix.deploy('--allow-broken')).toContain('Deployed fix');
  },
);

test('a job that fails makes its agent unwell, for the doctor too, until it works again', async () => {
  const fix = sourceFolder(withJob('scripts/digest.sh', 'run scripts/digest.sh'));
  const { home } = fix;
  fix.write('scripts/digest.sh', `[ -e "$CLAW_WORKSPACE/mended" ] || exit 1; ${saying({ status: 'ok' })}`);
  await fix.deploy();
  await home.try('cron', 'fire', 'fix', 'digest');

  expect(await home.json('cron', 'runs', 'fix')).toMatchObject([{ status: 'failed' }]);
  expect(await home.try('fleet', 'health')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^fix +error .*fix:digest failed.*exited with 1/),
  });
  expect((await home.try('doctor')).stdout).toContain('claw job runs fix:digest');

  put(join(fix.workspace, 'mended'), '');
  await home.run('job', 'run', 'fix:digest');
  expect(await home.run('fleet', 'health')).toBe('fix  ok');
  expect((await home.try('doctor')).stdout).not.toContain('fix:digest');
});

test("a deploy says that it keeps the agent's own copy of a file that has changed in the source", async () => {
  const config_files = ['SOUL.md', 'IDENTITY.md', 'HEARTBEAT.md'].map((src) => ({ src }));
  const fix = sourceFolder({ config_files });
  fix.write('HEARTBEAT.md', '- Is the milk off?\n');
  await fix.deploy();
  fix.write('HEARTBEAT.md', '- Is the milk off?\n- Is the bread stale?\n');
  expect(await fix.deploy()).toMatch(/keep +HEARTBEAT\.md: .*lacks 1 line/);
  expect(fix.live('HEARTBEAT.md')).toBe('- Is the milk off?\n');
});

test('an agent whose source is gone is named everywhere, until it is removed', async () => {
  const { home, fleet } = await deployed();
  rmSync((await deployed({}, home, 'gone')).dir, { recursive: true });
  const commands = [['deploy', fleet, '--all'], ['fleet', 'list'], ['fleet', 'health'], ['doctor']];
  async function countMentions() {
    let count = 0;
    for (const command of commands) {
      const { stdout, stderr } = await home.try(...command);
      if ((stdout + stderr).includes('gone is still deployed')) count++;
    }
    return count;
  }
  expect(await countMentions()).toBe(commands.length);
  await home.run('fleet', 'remove', 'gone', '--yes');
  expect(await countMentions()).toBe(0);
});

test('a changed agent_id is pointed to a rename, which keeps the memory, the history and the jobs', async () => {
  const { home, model } = await homeWithModel({}, undefined, InProcessHome);
  const fix = await deployed(
    withJob('scripts/heartbeat.sh', 'run scripts/heartbeat.sh', {
      workspace: '~/fix',
      scripts: ['scripts/heartbeat.sh'],
    }),
    home,
  );
  model.script('Noted.');
  await home.run('ask', 'The boiler leaks', '--agent', 'fix');
  await home.run('job', 'run', 'fix:digest');
  put(join(fix.workspace, 'MEMORY.md'), 'Learned\n');

  fix.declare({ agent_id: 'mend' });
  const dir = join(fix.fleet, 'mend');
  renameSync(fix.dir, dir);
  expect((await home.try('deploy', dir)).stderr).toContain('claw agent rename fix mend');
  await home.run('agent', 'rename', 'fix', 'mend');
  await home.run('deploy', dir, '--yes-updates');

  expect(home.read('agents/mend/MEMORY.md')).toBe('Learned\n');
  expect(await home.run('history', 'search', 'boiler')).toContain('mend/owner');
  expect(await home.json('job', 'list')).toMatchObject([{ id: 'mend:digest', agent: 'mend' }]);
  await home.run('job', 'run', 'mend:digest');
  expect(await home.json('job', 'runs', 'mend:digest')).toHaveLength(2);
  expect(await home.run('fleet', 'health')).toBe('mend  ok');
});
