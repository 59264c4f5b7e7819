import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, extname, join, resolve } from 'node:path';
import type { Actor, Conversation, NewInput, Receipt, TurnInfo } from '@claw/core';
import { isInside, plural, shellQuote, unlessAborted } from '@claw/core/lib';
import { folderOf, type Run } from './cli-find.ts';
import { confirm, named } from './cli-trust.ts';
import { realOrGiven } from './discover.ts';
import { ownFiles } from './folder.ts';
import { toolsOf } from './gates.ts';
import type { Ctx, Parts } from './parts.ts';
import { foldersOf, reachesOut, requestOf } from './permissions.ts';
import { runApart, runCommand } from './run.ts';

const TEST_FILE = /(^|\/)test_[^/]+$|[._]test\.\w+$/;
const RUNNERS = new Map([
  ['.py', 'python3 -B -m unittest'],
  ['.sh', 'bash'],
  ...['.js', '.mjs', '.cjs', '.ts'].map((extension) => [extension, 'node --test'] as const),
]);

/** `claw skill run`. It has a conversation of its own, so the owner's is left as it was. */
export async function runSkill(parts: Parts, run: Run<{ file?: string[] }>): Promise<number> {
  const { ctx, records } = parts;
  const entry = await named(parts, run);
  if (!entry.trusted || run.options.yes) {
    const request = await requestOf(ctx, entry.path);
    if (records.accepted(entry.path)?.digest !== request.digest) {
      await confirm(run, entry.name, request);
      records.accept(entry.path, request);
    }
  }
  if (entry.problem) run.warn(`It may not work here: ${entry.problem}.`);

  const history = ctx.use('history');
  const id = `skill-run:${crypto.randomUUID()}`;
  const conversation = history.open({ id, agent: run.options.agent, audience: 'private' });
  const attachments = (run.options.file ?? []).map((file) =>
    history.saveFile(conversation, file, readFileSync(resolve(run.cwd, file))),
  );
  const task = run.args.slice(1).join(' ');
  if (entry.trusted) {
    const text = entry.parsed!.userInvocable
      ? `/${entry.id} ${task}`
      : `Use the skill ${entry.name}. ${task}`;
    const { status, reply = '' } = await turnOn(ctx, {
      id,
      conversation: id,
      origin: 'owner',
      text,
      attachments,
      encloses: attachments.length > 0,
    });
    return report(run, reply, status !== 'answered');
  }
  const job = { task: task || 'Do what the skill is for.', files: attachments.map(({ path }) => path) };
  const owner = { ...(await ownerIn(ctx, conversation)), tools: await toolsOf(ctx) };
  const { text, failed } = await runApart(parts, entry, job, owner);
  const [heading, ...rest] = text.split('\n\n');
  if (failed) run.warn(heading!);
  return report(run, rest.join('\n\n'), failed);
}

/** `claw skill test`. Each test file runs in the skill's folder, which is read-only as in a real run. */
export async function test(parts: Parts, run: Run): Promise<number> {
  const { ctx, records } = parts;
  const folder = await folderOf(parts, run);
  const request = await requestOf(ctx, folder);
  const files = ownFiles(folder).filter((name) => TEST_FILE.test(name) && RUNNERS.has(extname(name)));
  if (files.length === 0) {
    throw new Error(`${folder} has no tests. Name them test_*.py, *.test.js or *.test.sh, for instance.`);
  }
  const accepted = records.accepted(folder);
  const granted = accepted?.digest === request.digest ? accepted.permissions : undefined;
  const bundled = isInside(realOrGiven(ctx.packageDir), folder);
  if (!granted && !bundled && reachesOut(request.permissions)) await confirm(run, basename(folder), request);

  const permissions = granted ?? request.permissions;
  const workspace = realpathSync(mkdtempSync(join(tmpdir(), 'claw-skill-')));
  const folders = [
    { path: workspace, write: true },
    ...foldersOf(permissions),
    { path: folder, write: false },
  ];
  const limits = { folders, hosts: permissions.hosts, sandbox: 'on' as const };
  const profile = { system: '', workspace, tools: [], limits };
  const id = `skill-test:${crypto.randomUUID()}`;
  const owner = await ownerIn(ctx, {
    id,
    agent: run.options.agent,
    audience: 'private',
    kind: 'subagent',
    parent: '',
    profile,
    workspace,
    filesDir: join(workspace, 'files'),
  });

  let failures = 0;
  try {
    for (const file of files) {
      const command = `${RUNNERS.get(extname(file))} ${shellQuote(join(folder, file))}`;
      const { text, failed } = await runCommand(ctx, owner, {
        command,
        cwd: folder,
        secrets: permissions.secrets,
      });
      run.print(failed ? `FAIL ${file}\n${text}` : `ok   ${file}`);
      failures += Number(failed);
    }
  } finally {
    rmSync(workspace, { recursive: true, force: true });
  }
  run.print(`${files.length - failures} of ${plural(files.length, 'test file')} passed.`);
  return failures > 0 ? 1 : 0;
}

function report({ print, warn }: Run, text: string, failed?: boolean): number {
  (failed ? warn : print)(text);
  return failed ? 1 : 0;
}

async function turnOn(ctx: Ctx, input: NewInput): Promise<Receipt> {
  const { promise, resolve: end } = Promise.withResolvers<Receipt>();
  ctx.on('finished', (receipt) => receipt.input.id === input.id && end(receipt));
  ctx.use('inbox').accept(input);
  return unlessAborted(ctx.signal, promise);
}

/** The owner, at the command line. */
async function ownerIn(ctx: Ctx, conversation: Conversation): Promise<Actor> {
  const { signal } = ctx;
  const turn: TurnInfo = { id: conversation.id, conversation, inputs: [], origin: 'owner', signal };
  return { turn, signal, rights: await ctx.use('policy').rights(turn), exposed: false };
}
