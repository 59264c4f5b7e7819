import { spawnSync } from 'node:child_process';
import { mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { needsSandbox, put, startShell } from '../../../../test/support/sandbox.ts';
import { bubblewrapArguments, openContestedMounts } from '../src/bubblewrap.ts';

needsSandbox();

test('a link that takes the place of a folder after it was checked is not mounted', async ({ skip }) => {
  skip(!spawnSync('bwrap', ['--help']).stdout.includes('--bind-fd'), 'needs bubblewrap 0.10');
  const [top, other] = [tempDir(), tempDir()];
  const source = join(top, 'folder');
  put(join(source, 'own'), '');
  put(join(other, 'diary'), '');
  const plan = [
    { path: '/', access: 'read' },
    { path: top, access: 'read', source, contested: true },
  ];
  await using cleanup = new AsyncDisposableStack();
  const { mounts, descriptors } = openContestedMounts(plan, cleanup);

  renameSync(source, join(top, 'away'));
  symlinkSync(other, source);
  const stdio = ['ignore', 'pipe', 'pipe', 'ignore', 'ignore', ...descriptors];
  expect(String(spawnSync('bwrap', [...bubblewrapArguments(mounts), 'ls', top], { stdio }).stdout)).toBe(
    'own\n',
  );
  expect(() => openContestedMounts(plan, cleanup)).toThrow('moved while');
});

test('no process in the sandbox is left holding a folder that was opened outside it', async () => {
  const claw = await startShell();
  const project = tempDir();
  mkdirSync(join(project, '.vscode'));
  claw.grant('folder', project);
  expect(await claw.shell('for fd in /proc/*/fd/*; do test -d $fd/. && echo $fd; done; echo checked')).toBe(
    'checked',
  );
});
