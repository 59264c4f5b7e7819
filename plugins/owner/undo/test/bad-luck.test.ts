import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { homeWithModel } from '../../../../test/support/home.ts';
import { setUp } from '../../../../test/support/in-process.ts';
import { needsSandbox, put } from '../../../../test/support/sandbox.ts';
import { toolResults } from '../../../../test/support/script.ts';
import { moveToSmallDisk, needsSmallDisk } from '../../../../test/support/small-disk.ts';
import { MIB, treeOf } from './support.ts';

needsSandbox();
needsSmallDisk();

/** Kills its process just before the nth call by which undo changes one of the owner's files. */
const KILLER = `
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
let left = Number(process.env.KILL_AT);
for (const name of ['renameSync', 'unlinkSync', 'rmdirSync', 'mkdirSync', 'linkSync', 'symlinkSync', 'chmodSync']) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (args.some((arg) => String(arg).startsWith('/proc/self/fd/')) && --left === 0) process.kill(process.pid, 'SIGKILL');
    return real(...args);
  };
}
syncBuiltinESMExports();`;

async function homeWithProject(config = {}) {
  const { home, model } = await homeWithModel(config);
  const project = join(home.userHome, 'project');
  put(join(project, 'a'), 'first');
  await setUp(home, 'grant', 'add', '--folder', project);
  const script = (command) => model.script([['shell', { command, cwd: project }]], 'Done.');
  return { home, model, project, script, sh: (line) => execFileSync('sh', ['-ec', line], { cwd: project }) };
}

test('an undo that is killed again and again loses nothing, and gets into read-only folders', async () => {
  const { home, project, script, sh } = await homeWithProject({ sandbox: 'off' });
  // Without its capabilities, root is held to the modes of files like anyone else.
  if (process.getuid() === 0) home.launcher = ['setpriv', '--bounding-set=-all', '--inh-caps=-all'];
  sh(`mkdir locked tree tree/empty shut; echo one > locked/file; echo two > tree/file; echo three > shut/file
      ln tree/file twin; ln -s a link; echo large > big; truncate -s 9M big; chmod 555 locked`);
  const before = treeOf(project);
  script(`chmod 755 locked; rm locked/file link; chmod 555 locked; rm -r tree; echo now a file > tree; rm a
          mkdir a; mv big a/big; rm shut/file; chmod 000 shut; mkdir new; touch new/file; chmod 500 new`);
  await home.run('ask', 'Go.');
  sh('chmod 700 shut');
  const after = treeOf(project);
  sh('chmod 000 shut');

  const NODE_OPTIONS = `--import=${put(join(home.userHome, 'killer.mjs'), KILLER)}`;
  const step = Number(process.env.UNDO_KILL_AT ?? 8);
  let kills = 0;
  for (; ; kills++) {
    const env = { NODE_OPTIONS, KILL_AT: String(step * (kills + 1)) };
    const { code, stdout, stderr } = await home.start(['undo', '--yes'], { env }).done;
    if (code === null) continue;
    expect([code, stdout], stderr).toEqual([0, expect.stringMatching(/^Undid change 1/)]);
    break;
  }
  expect(kills).toBeGreaterThan(1);
  expect(
    JSON.stringify(treeOf(project)) === JSON.stringify(before),
    Object.keys(treeOf(project)).join(),
  ).toBe(true);

  await home.run('undo', '--redo', '--yes');
  expect(statSync(join(project, 'shut')).mode & 0o777).toBe(0);
  sh('chmod 700 shut');
  expect(JSON.stringify(treeOf(project)) === JSON.stringify(after)).toBe(true);
  sh('chmod -R u+w .');
});

test('a turn that died with claw can be undone, without what the owner did afterwards', async () => {
  const { home, project, script } = await homeWithProject();
  const [film, other] = ['film', 'other'].map((name) => put(join(project, name), name));
  for (const path of [film, other]) truncateSync(path, 2000 * MIB);
  put(join(project, 'b'), 'first');
  script('rm film; echo second > a; touch reached; sleep 1000');
  const asking = home.start(['ask', 'Go.']);
  await expect.poll(() => existsSync(join(project, 'reached'))).toBe(true);
  asking.process.kill('SIGKILL');
  await asking.done;
  // claw takes itself to have lived for half a second past its last sign of life.
  await sleep(600);
  put(join(project, 'b'), 'edited');

  expect(await home.run('undo', '--yes')).toContain('yourself meanwhile:\n  ~/project/b');
  expect(readdirSync(project)).toEqual(['a', 'b', 'film', 'other']);
  expect(['a', 'b'].map((name) => readFileSync(join(project, name), 'utf8'))).toEqual(['first', 'edited']);
  expect([film, other].map((path) => statSync(path).nlink)).toEqual([1, 1]);
});

test('with no room for the copies, or a large file on another disk, no command runs unasked', async () => {
  const { home, model, project, script, sh } = await homeWithProject();
  sh('for n in 1 2 3; do head -c 6M /dev/urandom > photo$n; done');
  await moveToSmallDisk(home);
  async function refusal() {
    script('rm a');
    await home.run('ask', 'Go.');
    expect(existsSync(join(project, 'a'))).toBe(true);
    return toolResults(model.requests.at(-1))[0];
  }
  expect(await refusal()).toContain('too full for copies');
  sh('rm photo*; truncate -s 2G film');
  expect(await refusal()).toContain('2048 MiB of its large files');
});
