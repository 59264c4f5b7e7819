import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { needsSandbox, put } from '../../../../test/support/sandbox.ts';
import { bytesIn, MIB, startUndo, treeOf } from './support.ts';

needsSandbox();

/** A file with a hole after its first words, which takes no room on the disk. */
function putLarge(path, mebibytes) {
  truncateSync(put(path, `start of ${path}`), mebibytes * MIB);
  return path;
}
const headOf = (path) => execFileSync('head', ['-c', String(`start of ${path}`.length), path]).toString();

describe('large files', () => {
  test('gigabytes are not copied, come back when deleted or moved, and keep no further link', async () => {
    const { project, ...claw } = await startUndo();
    const [film, raw] = [putLarge(join(project, 'film'), 3000), putLarge(join(project, 'takes/raw'), 4000)];
    const states = () =>
      [film, raw].map((path) => ['ino', 'nlink', 'size', 'mode'].map((key) => statSync(path)[key]));
    const before = states();
    await claw.turn(['ls']);
    expect(bytesIn(claw.cache)).toBeLessThan(MIB);
    expect(states()).toEqual(before);

    expect(await claw.turn(['rm film; mv takes old'])).toBe(
      `Done.\n\nDeleted \`${film}\`. \`/undo\` takes that back.`,
    );
    await claw.turn(['touch note']);
    for (const command of ['/undo', '/undo', '/redo', '/undo'])
      expect(await claw.command(command)).toMatch(/did change/);
    expect(states()).toEqual(before);
    expect(readdirSync(project)).toEqual(['film', 'takes']);
    expect(bytesIn(claw.cache)).toBeLessThan(2 * MIB);
  });

  test('a held one looks as ever to programs, and one that is overwritten in place is named', async () => {
    const { project, ...claw } = await startUndo();
    const [small, log, disk] = [
      ['small', 9],
      ['log', 60],
      ['disk', 61],
    ].map(([name, size]) => putLarge(join(project, name), size));
    const reply = await claw.turn([
      'stat -c %h log; echo x > small; echo x > disk; head -c 99 log > short; rm log',
    ]);
    expect(claw.lastResult()).toMatch(/^1\b/);
    expect(reply).toContain('takes back what it can, which is not all.');
    expect(await claw.command('/undo')).toContain(`undo has no copy of it:\n  ${disk}\n`);
    expect([small, log].map((path) => [headOf(path), statSync(path).size])).toEqual([
      [`start of ${small}`, 9 * MIB],
      [`start of ${log}`, 60 * MIB],
    ]);
    expect(readdirSync(project)).toEqual(['disk', 'log', 'small']);
  });
});

test('a dependency folder is not copied, is named when it has changed, and moves back with its project', async () => {
  const { project, ...claw } = await startUndo();
  put(join(project, 'app/node_modules/left/index.js'), 'dependency-marker');
  put(join(project, 'app/env/pyvenv.cfg'), 'dependency-marker');
  put(join(project, 'app/main.js'), 'first');
  const before = treeOf(project);
  await claw.turn(['mv app renamed']);
  await claw.command('/undo');
  expect(treeOf(project)).toEqual(before);
  expect(Object.values(treeOf(claw.cache)).join()).not.toContain('dependency-marker');

  await claw.turn(['touch app/CACHEDIR.TAG', 'mv app/node_modules/left/index.js kept.js; rm -r app']);
  const reply = await claw.command('/undo');
  expect(reply).toContain(`Install them again:\n  ${project}/app/env/\n  ${project}/app/node_modules/`);
  expect(reply).toContain(`only copy of a file of yours:\n  ${project}/kept.js`);
  expect(readFileSync(join(project, 'app/main.js'), 'utf8')).toBe('first');
});

describe('a folder that cannot be protected', () => {
  const fill = (project) => Array.from('abcdefghijklmnop').map((name) => put(join(project, name), 'first'));

  test('is asked about once, before anything is copied or run', async () => {
    const { project, ...claw } = await startUndo({ config: { undoMaxFiles: 15 } });
    const [a, b] = fill(project);
    // A recent time that looks as if its file system kept only coarse ones.
    const recent = new Date(Math.floor(Date.now() / 100) * 100 - 50);
    utimesSync(a, recent, recent);
    claw.answers.push('No');
    await claw.turn(['rm a', 'rm a']);
    expect(claw.questions).toEqual([
      expect.stringContaining(`${project}: it has over 15 files (undoMaxFiles)`),
    ]);
    expect(claw.lastResult()).toContain('undoSkip');
    expect(existsSync(a)).toBe(true);

    await claw.turn([`mv a ${claw.workspace}`, 'true']);
    await claw.turn(['true', ['write', { path: b, content: 'second' }]]);
    expect(claw.questions).toHaveLength(2);
    await claw.command('/undo');
    expect(readFileSync(b, 'utf8')).toBe('first');
    const reply = await claw.command('/undo');
    expect(reply).toContain(
      `only copy of a file of yours:\n  a\nNot protected, so whatever it did here stays:\n  ${project}/`,
    );
  });

  test('is not asked about when undoSkip names it', async () => {
    const claw = await startUndo({ config: { undoMaxFiles: 15, undoSkip: ['~/data'] } });
    const data = join(process.env.HOME, 'data');
    fill(data);
    claw.policy.grant('main', { kind: 'folder', value: data });
    await claw.turn([`rm ${data}/a`]);
    expect([claw.questions, existsSync(join(data, 'a'))]).toEqual([[], false]);
  });
});

describe('what is kept', () => {
  const write = (path, content) => [['write', { path, content }]];

  test('lasts for its days, whatever a wrong clock says', async () => {
    const claw = await startUndo({ config: { undoDays: 3 } });
    const start = Date.now();
    vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    async function onDay(day) {
      vi.setSystemTime(start + day * 86_400_000);
      await claw.turn(write(`day-${day}`, `written on day ${day}`));
    }
    for (const day of [0, 365, 1]) await onDay(day);
    expect(await claw.command('/undo')).toContain('Removed:\n  day-1\n');
    expect(await claw.command('/redo 1')).toBe('Change 1 has not been undone.');

    for (const day of [2, 3]) await onDay(day);
    expect(await claw.command('/redo 1')).toContain('There is no change 1');
    expect(await claw.command('/undo 2')).toMatch(/^Undid/);
  });

  test('keeps to its budget by forgetting the oldest changes', async () => {
    const { project, ...claw } = await startUndo({ config: { undoMiB: 4 } });
    const file = join(project, 'data');
    const versions = [];
    for (let count = 0; count < 8; count++) {
      versions.push(randomBytes(MIB).toString('latin1'));
      put(file, Buffer.from(versions.at(-1), 'latin1'));
      await claw.turn(write(file, 'emptied'));
    }
    expect(await claw.command('/undo 1')).toContain('There is no change 1');
    await claw.command('/undo');
    expect(readFileSync(file, 'latin1') === versions.at(-1)).toBe(true);
    expect(bytesIn(claw.cache)).toBeLessThan(5.5 * MIB);
  });

  test('may be deleted or damaged, and undo starts afresh', async () => {
    const first = await startUndo();
    await first.turn(write('a', 'one'));
    await first.command('/redo');
    rmSync(first.cache, { recursive: true });
    await first.turn(write('a', 'two'));
    expect(await first.command('/undo')).toContain('Put back as it was:\n  a');
    await first.kernel.stop();

    put(join(first.cache, 'undo.v1.sqlite'), randomBytes(9000));
    const second = await startUndo({ home: first.home });
    await second.turn(write('a', 'three'));
    await second.command('/undo');
    expect(readFileSync(join(second.workspace, 'a'), 'utf8')).toBe('one');
  });
});
