import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { needsSandbox } from '../../../../test/support/sandbox.ts';
import { startUndo, treeOf } from './support.ts';

needsSandbox();

const RUNS = Number(process.env.UNDO_RUNS ?? 12);

// Few names, so that operations meet.
const plainName = fc.constantFrom('a', 'b', 'c');
const name = fc.oneof(
  { weight: 4, arbitrary: plainName },
  fc.constantFrom('new\\nline', '\\xff\\xfe', 'é -'),
);
const pathOf = (names) => fc.array(names, { minLength: 1, maxLength: 2 }).map((parts) => parts.join('/'));
const path = pathOf(name).map((text) => `$'./${text}'`);
const text = fc.constantFrom('', 'one', 'two', 'three');
const shell = (build, ...parts) => fc.tuple(...parts).map((values) => build(...values));

const operation = fc.oneof(
  shell((file, content) => `mkdir -p "$(dirname ${file})"; printf '${content}' > ${file}`, path, text),
  shell((file) => `printf '\\0\\377' >> ${file}`, path),
  shell((file) => `sed -i s/one/two/ ${file}`, path),
  shell((folder) => `mkdir -p ${folder}`, path),
  shell((any) => `rm -rf ${any}`, path),
  shell((any) => `rm -rf ${any}; mkdir ${any}`, path),
  shell((any) => `rm -rf ${any}; echo file > ${any}`, path),
  shell((from, to) => `mv -T ${from} ${to}`, path, path),
  shell((from, to) => `cp -aT ${from} ${to}`, path, path),
  shell((from, to) => `ln -fT ${from} ${to}; [ -L ${to} ] && rm ${to}`, path, path),
  shell((from, to) => `ln -sfT ${from} ${to}`, path, path),
  shell((mode, any) => `chmod ${mode} ${any}`, fc.constantFrom('700', '755', '555', '1777'), path),
);
const commands = (maxLength) =>
  fc.array(operation, { minLength: 1, maxLength }).map((lines) => lines.join('\n'));
const call = fc.oneof(
  { weight: 2, arbitrary: commands(6) },
  fc.record({ tool: fc.constantFrom('write', 'edit'), file: pathOf(plainName), content: text }),
);
const EXAMPLES = [
  ['true', [['rm c/a'], ['sed -i s/one/two/ b']]],
  ['true', [['rm c/a', 'sed -i s/one/two/ b']]],
  ['true', [['mv a/b a/d', 'cp -p a/d a/b', 'echo more >> a/d']]],
  ['true', [[{ tool: 'write', file: 'b', content: '' }]]],
];
const START = 'mkdir -p a/a c; echo one > a/b; echo two > b; ln b c/a; ln -s ../b a/c; chmod 600 a/b';

test(
  'random work through tools and commands is undone turn by turn, and redone',
  async () => {
    const claw = await startUndo({ config: { sandbox: process.env.UNDO_SANDBOX ?? 'on' } });
    const { project } = claw;
    const toCall = ({ tool, file, content }) => [
      tool,
      { path: join(project, file), ...(tool === 'write' ? { content } : { old: '', new: content }) },
    ];
    const turns = fc.array(fc.array(call, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 2 });

    const property = fc.asyncProperty(commands(8), turns, async (owners, work) => {
      execFileSync('chmod', ['-R', 'u+rwx', project]);
      for (const entry of readdirSync(project, 'buffer'))
        rmSync(Buffer.concat([Buffer.from(`${project}/`), entry]), { recursive: true });
      execFileSync('bash', ['-c', `${START}\n${owners}\ntrue`], { cwd: project, stdio: 'ignore' });

      const input = { conversation: crypto.randomUUID() };
      const trees = [treeOf(project)];
      for (const calls of work) {
        await claw.turn(
          calls.map((each) => (typeof each === 'string' ? each : toCall(each))),
          input,
        );
        if (JSON.stringify(treeOf(project)) !== JSON.stringify(trees.at(-1))) trees.push(treeOf(project));
      }
      for (const tree of trees.slice(0, -1).toReversed()) {
        const reply = await claw.command('/undo', input);
        expect(treeOf(project), reply).toEqual(tree);
      }
      for (const tree of trees.slice(1)) {
        const reply = await claw.command('/redo', input);
        expect(treeOf(project), reply).toEqual(tree);
      }
    });
    await fc.assert(property, {
      seed: Number(process.env.UNDO_SEED ?? 15),
      numRuns: RUNS,
      examples: EXAMPLES,
    });
    expect(claw.logs).toEqual([]);
  },
  60_000 + RUNS * 2000,
);
