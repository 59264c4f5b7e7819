import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inlinePlugin } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { needsSandbox } from '../../../../test/support/sandbox.ts';
import { bash, lastText, startPi } from './support.ts';

needsSandbox();

test("guards see pi's calls as they would claw's, and what one refuses does not run", async () => {
  const seen = [];
  const guard = inlinePlugin('tidy', { api: '*', contributes: { guards: { tidy: {} } } }, (ctx) =>
    ctx.add('guards', 'tidy', (args, { tool }) => {
      seen.push([tool, args]);
      if (JSON.stringify(args).includes('mess')) throw new Error('No mess here.');
    }),
  );
  const claw = await startPi({}, { plugins: [guard] });
  const edit = [['edit', { path: 'list', edits: [{ oldText: 'tea', newText: 'mess' }] }]];
  claw.script(bash('echo tea > list'), bash('touch mess'), edit, 'Done.');
  await claw.ask('Go.');

  expect(seen).toEqual([
    ['shell', { command: 'echo tea > list' }],
    ['shell', { command: 'touch mess' }],
    ['edit', { path: 'list', old: 'tea', new: 'mess' }],
  ]);
  expect(claw.requests.slice(2).map(lastText)).toEqual(['No mess here.', 'No mess here.']);
  expect(readFileSync(join(claw.workspace, 'list'), 'utf8')).toBe('tea\n');
  expect(existsSync(join(claw.workspace, 'mess'))).toBe(false);
});

test('declared rights hold for pi too', async () => {
  const locks = inlinePlugin('locks', { api: '*', contributes: { rights: { locks: {} } } }, (ctx) =>
    ctx.add('rights', 'locks', () => ({ folders: [{ path: locked, write: false }] })),
  );
  const claw = await startPi({}, { plugins: [locks] });
  const locked = join(claw.workspace, 'locked');
  mkdirSync(claw.workspace, { recursive: true });
  writeFileSync(locked, 'as deployed');
  claw.script(bash('echo changed > locked; echo changed > free'), 'Done.');
  await claw.ask('Go.');

  expect(readFileSync(join(claw.workspace, 'free'), 'utf8')).toBe('changed\n');
  expect(readFileSync(locked, 'utf8')).toBe('as deployed');
});
