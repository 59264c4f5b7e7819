import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, extname, join, resolve } from 'node:path';
import type { Actor, Conversation, OperationCaller, TurnInfo } from '@claw/core';
import { isInside, shellQuote, unlessAborted } from '@claw/core/lib';
import { realOrGiven } from '../discover.ts';
import { ownFiles } from '../folder.ts';
import { toolsOf } from '../requirements.ts';
import type { Ctx, SkillsState } from '../state.ts';
import { foldersOf, reachesOut, readRequest } from '../permissions.ts';
import { delegateSkill, runCommand } from '../run.ts';
import { findFolder, findLoadable } from './lookup.ts';
import { confirmRequest } from './trust.ts';

export interface RunResult {
  text: string;
  failed: boolean;
}

/** The names of the test files. */
export type TestResults = Record<'passed' | 'failed', string[]>;

const TEST_FILE = /(^|\/)test_[^/]+$|[._]test\.\w+$/;
const RUNNERS = new Map([
  ['.py', 'python3 -B -m unittest'],
  ['.sh', 'bash'],
  ...['.js', '.mjs', '.cjs', '.ts'].map((extension) => [extension, 'node --test'] as const),
]);

/** `claw skill run`. It has a conversation of its own, so the owner's is left as it was. */
export async function runSkill(
  state: SkillsState,
  input: { name: string; agent: string; task?: string; file?: string[] },
  caller: OperationCaller,
): Promise<RunResult> {
  const { ctx, records } = state;
  const entry = await findLoadable(state, input);
  if (!entry.trusted || caller.assumeYes) {
    const request = await readRequest(ctx, entry.path);
    if (records.accepted(entry.path)?.digest !== request.digest) {
      await confirmRequest(caller, entry.name, request);
      records.accept(entry.path, request);
    }
  }
  if (entry.problem) caller.warn(`It may not work here: ${entry.problem}.`);

  const history = ctx.use('history');
  const id = `skill-run:${crypto.randomUUID()}`;
  const conversation = history.open({ id, agent: input.agent, audience: 'private' });
  const attachments = (input.file ?? []).map((file) =>
    history.saveFile(conversation, file, readFileSync(resolve(caller.cwd, file))),
  );
  const task = input.task ?? '';
  if (entry.trusted) {
    const text = entry.parsed!.userInvocable
      ? `/${entry.id} ${task}`
      : `Use the skill ${entry.name}. ${task}`;
    const inbox = ctx.use('inbox');
    inbox.accept({
      id,
      conversation: id,
      origin: 'owner',
      text,
      attachments,
      encloses: attachments.length > 0,
    });
    const { status, reply = '' } = await unlessAborted(ctx.signal, inbox.ended(id));
    return { text: reply, failed: status !== 'answered' };
  }
  const work = { task: task || 'Do what the skill is for.', files: attachments.map(({ path }) => path) };
  const owner = { ...(await ownerIn(ctx, conversation)), tools: await toolsOf(ctx) };
  const { heading, report, failed } = await delegateSkill(state, entry, work, owner);
  if (failed) caller.warn(heading);
  return { text: report, failed };
}

/** `claw skill test`. Each test file runs in the skill's folder, which is read-only as in a real run. */
export async function testSkill(
  state: SkillsState,
  input: { dir: string; agent: string },
  caller: OperationCaller,
): Promise<TestResults> {
  const { ctx, records } = state;
  const folder = await findFolder(state, input, caller.cwd);
  const request = await readRequest(ctx, folder);
  const files = ownFiles(folder).filter((name) => TEST_FILE.test(name) && RUNNERS.has(extname(name)));
  if (files.length === 0) {
    throw new Error(`${folder} has no tests. Name them test_*.py, *.test.js or *.test.sh, for instance.`);
  }
  const accepted = records.accepted(folder);
  const granted = accepted?.digest === request.digest ? accepted.permissions : undefined;
  const bundled = isInside(realOrGiven(ctx.packageDir), folder);
  if (!granted && !bundled && reachesOut(request.permissions))
    await confirmRequest(caller, basename(folder), request);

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
    agent: input.agent,
    audience: 'private',
    kind: 'subagent',
    parent: '',
    profile,
    workspace,
    filesDir: join(workspace, 'files'),
  });

  const results: TestResults = { passed: [], failed: [] };
  try {
    for (const file of files) {
      const command = `${RUNNERS.get(extname(file))} ${shellQuote(join(folder, file))}`;
      const { text, failed } = await runCommand(ctx, owner, {
        command,
        cwd: folder,
        secrets: permissions.secrets,
      });
      caller.print(failed ? `FAIL ${file}\n${text}` : `ok   ${file}`);
      results[failed ? 'failed' : 'passed'].push(file);
    }
  } finally {
    rmSync(workspace, { recursive: true, force: true });
  }
  return results;
}

/** The owner, at the command line. */
async function ownerIn(ctx: Ctx, conversation: Conversation): Promise<Actor> {
  const { signal } = ctx;
  const turn: TurnInfo = { id: conversation.id, conversation, inputs: [], origin: 'owner', signal };
  return { turn, signal, rights: await ctx.use('policy').rights(turn), exposed: false };
}
