import { addAbortListener } from 'node:events';
import type { Call, Context, ToolResult } from '@claw/core';
import { columns } from '@claw/core/lib';
import { cap } from '@claw/core/lib/engine';
import { BackgroundCommands, isAttended } from './background.ts';
import { ShellCommand } from './shell-command.ts';
import type manifest from './manifest.ts';

/** All in seconds. */
const DEFAULT_TIMEOUT = 1800;
const WAIT = { background: 1, attended: 20, unattended: 300, write: 0.5 };

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const background = new BackgroundCommands(ctx);
  ctx.add('daemons', 'lost-commands', () => background.announceLost());
  ctx.add('agentRenames', 'shell', (rename) => rename.moveNames('shell_notices', 'input.conversation'));
  ctx.on('stop', ({ conversation }) => background.stop(conversation));
  ctx.on('activity', ({ turn, activity }) => activity.type === 'ended' && background.onTurnEnded(turn));

  ctx.add('tools', 'shell', async ({ background: asked = false, timeout, ...spec }, call) => {
    const label = /\[secret \w+\]/.exec(spec.command)?.[0];
    if (label) {
      throw new Error(
        `${label} is the label that you see in place of a secret, and not its value, so the command was not run. To change a file that holds it, use \`edit\`, which keeps the real value.`,
      );
    }
    const sandbox = ctx.use('sandbox');
    background.checkRoom(call.turn.conversation.id);

    // A command dies with its turn only until it has moved to the background.
    const foreground = new AbortController();
    using _ = addAbortListener(call.signal, () => foreground.abort(call.signal.reason));
    const running = await sandbox.start({ ...call, signal: foreground.signal }, { ...spec, stdin: asked });
    const command = new ShellCommand(running, {
      command: spec.command,
      timeout: timeout ?? (asked ? undefined : DEFAULT_TIMEOUT),
      clock: call.turn.clock,
      takesInput: asked,
      redact: (text) => host.redact(text),
    });

    // Only someone who is there to chat gains from an early answer. `claw ask` and jobs want the result.
    const attended = isAttended(call);
    await command.wait(WAIT[asked ? 'background' : attended ? 'attended' : 'unattended'], call.signal);
    const result = resultOf(command, call);
    if (command.ending) return result;
    background.add(command, call);
    return { ...result, text: `${result.text}\n${outlook(call, attended)}`, offers: ['process'] };
  });

  ctx.add('tools', 'process', async ({ action, id, input, wait }, call) => {
    const commands = background.commands(call.turn.conversation.id);
    const list =
      columns(commands.map((command) => [command.id, command.status, command.title])) ||
      'No command is in the background.';
    if (action === 'list') return list;
    const command = commands.find((each) => each.id === id);
    if (!command) throw new Error(`Give the \`id\` of one of this conversation's processes.\n${list}`);

    if (action === 'kill') await command.kill('killed');
    if (action === 'write') {
      if (input === undefined) throw new Error('Give the text to write as `input`.');
      background.checkWriter(command, call);
      command.write(input);
    }
    await command.wait(wait ?? (action === 'write' ? WAIT.write : 0), call.signal);
    return { ...resultOf(command, call), ...(action === 'kill' && { failed: undefined }) };
  });

  /** Output with a gap is cut here, since the agent would call what it saves the whole text. */
  function resultOf(command: ShellCommand, { turn, outputLimit }: Call): ToolResult {
    const { dropped, ...result } = command.report();
    if (dropped === 0) return result;
    const text = cap(
      result.text,
      outputLimit,
      (kept) => ctx.use('history').saveFile(turn.conversation, 'part.txt', kept),
      `Another ${dropped} were not kept: for all of the output, send it to a file. What was kept`,
    );
    return { ...result, text };
  }

  function outlook({ turn }: Call, attended: boolean): string {
    if (turn.conversation.kind === 'subagent')
      return 'It is killed when you give your answer. Wait for it with `process`.';
    if (host.role === 'gateway') return 'You will be told when it ends. `process` polls or kills it.';
    const until = attended
      ? 'when this chat is closed'
      : 'as soon as you answer, so wait for it with `process` if you need it';
    return `No gateway is running, so it is killed ${until}. If it should last, tell the user to run \`claw gateway start\` first.`;
  }
}
