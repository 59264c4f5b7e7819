import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { Actor, TurnInfo } from '@claw/core';
import { clip, fenced, messageOf, oneLine } from '@claw/core/lib';
import { replyAddresses } from '@claw/core/lib/conversation';
import { join as commandLine } from 'shlex';
import { binWithClaw, commandFor, homeVariables } from './script-command.ts';
import type { JobsContext } from './context.ts';
import type { Script, ScriptResult } from './contract.ts';

const DEFAULT_TIMEOUT_SECONDS = 120;
/** @limit The last line that a script prints. Only the end of its output is kept. */
const MAX_OUTPUT_CHARS = 256 * 1024;
/** @limit A script's alert. The rest is cut off. */
const MAX_ALERT_CHARS = 8000;
const MAX_STDERR_CHARS = 500;

interface Ended {
  code: number | null;
  stdout: string;
  /** The end of it, and what the sandbox refused. */
  stderr: string;
}

export async function runScript(ctx: JobsContext, given: TurnInfo, script: Script): Promise<ScriptResult> {
  const name = `\`${oneLine(script.name ?? commandLine(script.argv), 120)}\``;
  const { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = script;
  const deadline = new AbortController();
  const late = new Error(`it ran past its limit of ${timeoutSeconds} seconds, and was ended`);
  const timer = setTimeout(() => deadline.abort(late), timeoutSeconds * 1000);
  const turn = scriptsTurn(ctx, given, AbortSignal.any([given.signal, deadline.signal]));
  try {
    return interpret(name, await execute(ctx, turn, script));
  } catch (error) {
    given.signal.throwIfAborted();
    ctx.signal.throwIfAborted();
    return { status: 'error', alert: `${name} failed: ${messageOf(error)}`, breach: true };
  } finally {
    clearTimeout(timer);
  }
}

/** The turn as a script has it. What it says is announced in the chat. */
function scriptsTurn(
  ctx: JobsContext,
  { id, conversation, origin, inputs }: TurnInfo,
  signal: AbortSignal,
): TurnInfo {
  const chat = ctx.use('chat');
  const turn: TurnInfo = {
    id,
    conversation,
    origin,
    inputs,
    signal,
    say(key, { text }) {
      for (const [index, to] of replyAddresses(inputs).entries())
        chat.announce({ id: `${id}#${key}.${index}`, turn, to, text, untrusted: true });
      // The script goes on meanwhile. How its messages fare is in the turn's deliveries.
      chat.deliver(id).catch(() => undefined);
    },
  };
  return turn;
}

/** Resolves only once the script and all that it started have gone. */
async function execute(ctx: JobsContext, turn: TurnInfo, script: Script): Promise<Ended> {
  const sandbox = await ctx.find('sandbox');
  if (!sandbox) throw new Error('the sandbox plugin, which runs scripts, is off');
  const policy = ctx.use('policy');
  const { argv, cwd, stdin, owners, secrets, rehearsal } = script;
  const { signal } = turn;
  const given = await policy.rights(turn);
  const writable = await policy.writableFolders();
  const onHost = !!owners && !writable.namedBy({ argv, cwd: cwd ?? given.workspace });
  const confined = !onHost && given.sandbox !== 'off';
  // The sandbox cannot start in a folder that it may not see.
  const seesCwd = onHost || (cwd && policy.readable(given, cwd));
  const bin = binWithClaw(ctx);
  const clawsCode = [bin, ctx.use('host').installDir].filter((path) => !policy.readable(given, path));
  const folders = [...given.folders, ...clawsCode.map((path) => ({ path, write: false }))];
  if (rehearsal) folders.push({ path: rehearsal.workspace, write: true });
  const actor: Actor = {
    turn,
    signal,
    rights: { ...given, folders, mayAsk: false, sandbox: confined ? 'on' : 'off' },
    // It reads mail, feeds and pages that claw never sees.
    exposed: true,
  };
  const env = {
    CLAW_AGENT: turn.conversation.agent,
    CLAW_WORKSPACE: rehearsal?.workspace ?? given.workspace,
    ...(!confined && homeVariables(ctx)),
    ...script.env,
  };
  const running = await sandbox.start(actor, {
    command: commandFor(argv, env, bin),
    cwd: seesCwd ? cwd : undefined,
    stdin: stdin !== undefined,
    stderrApart: true,
    script: rehearsal ? 'rehearsal' : 'real',
    secrets: onHost ? secrets : [],
  });

  const child = running.process;
  child.stdin.end(stdin);
  const [stdout, stderr, [code]] = await Promise.all([
    endOf(child.stdout, MAX_OUTPUT_CHARS),
    endOf(child.stderr, MAX_STDERR_CHARS),
    once(child, 'exit'),
  ]);
  signal.throwIfAborted();
  await running.gone;
  return { code, stdout, stderr: [stderr.trim(), ...running.refusals(stderr)].join('\n').trim() };
}

/** The `…` marks the cut, so that the rest of a secret is masked there too. */
async function endOf(stream: Readable, length: number): Promise<string> {
  let text = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    text += chunk;
    if (text.length > length) text = `…${text.slice(1 - length)}`;
  }
  return text.toWellFormed();
}

function interpret(name: string, { code, stdout, stderr }: Ended): ScriptResult {
  const line = stdout.trimEnd().split('\n').at(-1)!.trim();
  const output = parse(line);
  const said = [output?.alert, output?.message, output?.error].find(
    (text) => typeof text === 'string' && text.trim(),
  );
  const alert = clip((said as string | undefined) ?? line, MAX_ALERT_CHARS);
  const failure = (why: string): ScriptResult => ({
    status: 'error',
    alert: `${name} failed: ${why}${stderr && `\n${fenced(stderr)}`}`,
    output,
    breach: code !== 0 || output?.status !== 'error',
  });

  if (output?.status === 'error') return failure(code ? `${alert} (it exited with ${code})` : alert);
  if (code !== 0) return failure(code === null ? 'it was killed.' : `it exited with ${code}.`);
  if (output?.status === 'ok') return { status: 'ok', alert: '', output };
  if (output?.status === 'degraded')
    return { status: 'degraded', alert: said ? alert : `${name} is degraded: ${alert}`, output };
  const seen = line ? `it was \`${oneLine(line, 200)}\`` : 'it printed nothing';
  return failure(`its last line must be a JSON object whose "status" is ok, degraded or error, and ${seen}.`);
}

function parse(line: string): Record<string, unknown> | undefined {
  try {
    return line.startsWith('{') ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
