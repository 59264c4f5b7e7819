import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { onTestFinished, vi } from 'vitest';
import { answerQuestions, startClaw } from '../../../../test/support/subagents.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

export const MIB = 2 ** 20;

/** The real plugins in this process, with a granted `project`. The owner says yes unless the test says otherwise. */
export async function startUndo({ config = {}, home, project = tempDir(), more = [] } = {}) {
  vi.stubEnv('HOME', tempDir());
  onTestFinished(() => vi.unstubAllEnvs());
  const names = ['sandbox', 'tool-shell', 'chat', 'undo', ...more];
  const plugins = names.map((name) => bundledPlugin(name));
  const claw = await startClaw({ plugins, config, home });
  claw.policy.grant('main', { kind: 'folder', value: project });

  /** One turn that makes these calls one after the other. A text is a command in the project. */
  function turn(calls, input = {}) {
    const steps = calls.map((call) =>
      typeof call === 'string'
        ? [['shell', { command: call, cwd: project }]]
        : Array.isArray(call)
          ? [call]
          : call,
    );
    claw.parent.script(...steps, 'Done.');
    return claw.ask('Tidy up.', input);
  }
  return {
    ...claw,
    ...(await answerQuestions(claw, 'Yes')),
    project,
    turn,
    cache: join(claw.home, 'state/plugins/undo/cache'),
    command: (text, input = {}) => claw.ask(text, { kind: 'command', ...input }),
    /** What the model was given as the result of its last call. */
    lastResult: () => claw.parent.requests.at(-1).messages.findLast(({ role }) => role === 'tool').text,
  };
}

/** Each path below a folder to its kind, mode and bytes, and the first path that shares its inode. */
export function treeOf(root: string) {
  const [tree, firstWithInode] = [{}, new Map()];
  function visit(path: string) {
    const bytes = Buffer.concat([Buffer.from(root), Buffer.from(path, 'latin1')]);
    const stats = lstatSync(bytes);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) tree[path] = `link to ${readlinkSync(bytes, 'latin1')}`;
    else if (stats.isFile()) {
      if (!firstWithInode.has(stats.ino)) firstWithInode.set(stats.ino, path);
      tree[path] = `file ${mode} ${firstWithInode.get(stats.ino)} ${readFileSync(bytes, 'latin1')}`;
    } else tree[path] = `${stats.isDirectory() ? 'folder' : 'special'} ${mode}`;
    if (stats.isDirectory())
      for (const name of readdirSync(bytes, 'latin1').toSorted()) visit(`${path}/${name}`);
  }
  visit('');
  return tree;
}

/** The room that a folder takes on the disk. */
export function bytesIn(folder: string): number {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return paths.reduce((sum, path) => sum + (lstatSync(path, { throwIfNoEntry: false })?.size ?? 0), 0);
}
