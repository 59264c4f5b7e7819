import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { join } from 'node:path';
import type { Actor, RunningCommand } from '@claw/core';
import { briefly, oneLine } from '@claw/core/lib';
import split from 'split2';
import { commandLine } from './command.ts';
import type { PiEvent } from './protocol.ts';
import { piActor, type TurnScope } from './scope.ts';
import type { PiSession } from './session.ts';

const LINES = { maxLength: 64 * 1024 * 1024, skipOverflow: true };
const MAX_STDERR_CHARS = 600;
const EXIT_MS = 2000;
/** No update check, telemetry or download of tools. */
export const OFFLINE = { PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' };

/** pi in RPC mode, for the length of one turn. */
export class PiProcess {
  readonly actor: Actor;
  readonly running: RunningCommand;
  /** What it prints, until it ends. Lines that are no records are passed over. */
  readonly events: AsyncIterable<PiEvent>;
  readonly #closed: Promise<unknown>;
  #stderr = '';

  static async start(
    { ctx, turn, config, signal }: TurnScope,
    session: PiSession,
    serve: RequestListener,
  ): Promise<PiProcess> {
    const extensions = realpathSync(join(ctx.packageDir, 'pi'));
    const rights = await ctx.use('policy').rights(turn);
    const folders = [
      ...rights.folders,
      { path: extensions, write: false },
      { path: session.dir, write: true },
    ];
    const actor = piActor(turn, { ...rights, folders }, signal);
    const values = {
      Body: turn.inputs.flatMap(({ background, text }) => [background || [], text].flat()).join('\n\n'),
      BodyStripped: turn.inputs.map(({ text }) => text.trim()).join('\n\n'),
      SessionId: session.id,
    };
    const paths = { extension: join(extensions, 'claw.ts'), session: session.file(rights.workspace) };
    const running = await ctx.use('sandbox').start(actor, {
      command: 'exec -- "$@"',
      args: commandLine(config.engineCommand, values, paths),
      env: { ...OFFLINE, PI_CODING_AGENT_DIR: session.dir },
      serve,
      stdin: true,
      stderrApart: true,
    });
    return new PiProcess(actor, running);
  }

  private constructor(actor: Actor, running: RunningCommand) {
    const child = running.process;
    this.actor = actor;
    this.running = running;
    this.events = child.stdout.pipe(split('\n', recordOf, LINES));
    this.#closed = once(child.stderr, 'close');
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      // Enough is kept for a secret to be masked whole before the text is cut.
      this.#stderr = (this.#stderr + text).slice(-100 * MAX_STDERR_CHARS);
    });
  }

  send(command: object): void {
    this.running.process.stdin.write(`${JSON.stringify(command)}\n`);
  }

  /** Lets it exit by itself, for a moment. */
  async close(): Promise<void> {
    this.running.process.stdin.end();
    await briefly(EXIT_MS, () => this.#closed);
  }

  /** The end of what it wrote to stderr, once it has closed. */
  lastErrorOutput(redact: (text: string) => string): string {
    return oneLine(redact(this.#stderr).slice(-MAX_STDERR_CHARS).toWellFormed(), MAX_STDERR_CHARS);
  }

  kill(): void {
    this.running.kill();
    this.running.process.stdout.destroy();
  }
}

function recordOf(line: string): PiEvent | undefined {
  try {
    return line.startsWith('{') ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
