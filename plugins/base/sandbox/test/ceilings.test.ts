import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { attempts, needsSandbox, sleeper, startShell } from '../../../../test/support/sandbox.ts';

needsSandbox();

const commandLimits = { memoryMiB: 64, processes: 30, fileMiB: 40 };
/** Holds this many MiB in a shell, and stays. */
const holding = (mib) => `(printf -v held '%${mib * 1024 * 1024}s' x; sleep 60; :)`;

test('a command is ended at its ceilings on memory and processes, and hears which setting it met', async () => {
  const claw = await startShell({ config: { commandLimits } });
  expect(await claw.shell(`setsid bash -c "${holding(40)}" & ${holding(40)}`)).toMatch(
    /ended.* 64 MiB of memory.*commandLimits\.memoryMiB/,
  );
  expect(await claw.shell(`head -c 30M /dev/zero > /dev/shm/a; ${holding(40)}`)).toContain(
    '64 MiB of memory',
  );

  const { command, count } = sleeper();
  expect(await claw.shell(`for n in {1..31}; do setsid ${command} & done; sleep 60`)).toMatch(
    /ended.* 30 processes.*commandLimits\.processes/,
  );
  expect(count()).toBe(0);
});

test('memory that processes share counts once', async () => {
  const claw = await startShell({ config: { commandLimits } });
  const forks = `printf -v held '%10000000s' x; for n in {1..8}; do (sleep 0.4; :) & done; wait; echo done`;
  expect(await claw.shell(forks)).toBe('done');
});

test.for(['on', 'off'])('no file grows past its ceiling, with the sandbox %s', async (sandbox) => {
  const claw = await startShell({ config: { sandbox, commandLimits: { fileMiB: 1 } } });
  const result = await claw.shell('ulimit -f unlimited; head -c 2M /dev/zero > big; echo next');
  expect(await claw.shell('head -c 2M /dev/zero > big')).toMatch(/over 1 MiB.*commandLimits\.fileMiB/);
  expect(statSync(join(claw.workspace, 'big')).size).toBe(1024 * 1024);
  // Outside the sandbox, root may lift any limit.
  if (sandbox === 'on') expect(result).toContain('commandLimits.fileMiB');
});

test('/dev takes no files, and /dev/shm no more than half of the memory', async () => {
  const claw = await startShell({ config: { commandLimits } });
  const command = attempts({ file: 'touch /dev/a', device: 'echo > /dev/null', shared: 'touch /dev/shm/a' });
  expect(await claw.shell(command)).toBe('device\nshared');
  expect(await claw.shell('head -c 33M /dev/zero > /dev/shm/a')).toMatch(/No space.*32 MiB.*memoryMiB/s);
});

test('outside the sandbox, the ceiling on memory holds too', async () => {
  const claw = await startShell({ config: { sandbox: 'off', commandLimits } });
  expect(await claw.shell(holding(70))).toContain('commandLimits.memoryMiB');
});

test('there are ceilings by default, which leave room for real work', async () => {
  const claw = await startShell();
  expect(await claw.shell('ulimit -f; ulimit -u')).toBe(`${64 * 1024 * 1024}\n5120`);
});
