import type { RunningCommand, ToolResult, WorkClock } from '@claw/core';
import { oneLine, plural, unlessAborted, within } from '@claw/core/lib';
import { CommandOutput } from './output.ts';

/** @limit The output at which a command is killed. */
const MAX_OUTPUT_CHARS = 200_000_000;
/** The longest that a timer can wait. */
const MAX_TIMER_MS = 2 ** 31 - 1;
/** How long the last output may take, if something that left the process group holds the pipe. */
const LAST_OUTPUT_MS = 1000;

export interface ShellCommandOptions {
  command: string;
  /** In seconds. */
  timeout?: number;
  /** The time limit does not run while the owner is being asked. */
  clock: WorkClock;
  takesInput: boolean;
  redact(this: void, text: string): string;
}

export interface CommandReport extends ToolResult {
  /** How many characters of the output were not kept. */
  dropped: number;
}

/** One command, from its start until the model has read how it ended. */
export class ShellCommand {
  readonly id = crypto.randomUUID().slice(0, 6);
  readonly title: string;
  readonly done: Promise<void>;
  /** How it ended, once it has. */
  ending?: string;
  /** The model knows how it ended, or does not need to. */
  reported = false;
  readonly #running: RunningCommand;
  readonly #output: CommandOutput;
  readonly #takesInput: boolean;
  readonly #startedAt = Date.now();
  readonly #told = new Set<string>();
  #previewed?: CommandReport;
  #killedFor?: string;
  #succeeded = false;

  constructor(running: RunningCommand, { command, timeout, clock, takesInput, redact }: ShellCommandOptions) {
    this.title = oneLine(redact(command), 200);
    this.#running = running;
    this.#output = new CommandOutput(redact);
    this.#takesInput = takesInput;
    this.done = this.#follow(clock, timeout);
  }

  get status(): string {
    return this.ending ?? `running for ${Math.round((Date.now() - this.#startedAt) / 1000)} s`;
  }

  /** Resolves when it has ended or the time is up. */
  async wait(seconds: number, signal: AbortSignal): Promise<void> {
    await within(seconds * 1000, () => unlessAborted(signal, this.done), '').catch(() =>
      signal.throwIfAborted(),
    );
  }

  kill(reason: string): Promise<void> {
    this.#killedFor ??= reason;
    this.#running.kill();
    return this.done;
  }

  write(input: string): void {
    const { stdin } = this.#running.process;
    if (!this.#takesInput) throw new Error('Only a command started with `background: true` takes input.');
    if (this.ending || !stdin.writable)
      throw new Error(`The input of ${this.id} is closed (${this.status}).`);
    if (input === '') stdin.end();
    else stdin.write(input);
  }

  /** The last report of a command that has ended. It can still be polled once. */
  preview(): CommandReport {
    return (this.#previewed ??= this.#news());
  }

  /** What is new since the last report. */
  report(): CommandReport {
    const result = this.#previewed ?? this.#news();
    this.#previewed = undefined;
    return result;
  }

  #news(): CommandReport {
    const ended = this.ending !== undefined;
    const { dropped } = this.#output;
    const output = this.#output.take(ended).trimEnd();
    const notes = this.#running.refusals(output).filter((note) => !this.#told.has(note));
    for (const note of notes) this.#told.add(note);
    this.reported ||= ended;

    const status =
      this.#succeeded && output ? [] : [ended ? this.status : `process ${this.id}: ${this.status}`];
    const lines = [...notes.map((note) => `sandbox: ${note}`), ...status].map((line) => `[${line}]`);
    return {
      text: [output, ...lines].filter(Boolean).join('\n'),
      failed: (ended && !this.#succeeded) || undefined,
      dropped,
    };
  }

  async #follow(clock: WorkClock, timeout?: number): Promise<void> {
    const child = this.#running.process;
    const late = (): void => void this.kill(`timed out after ${plural(timeout!, 'second')}`);
    const cancel = timeout ? clock.after(Math.min(timeout * 1000, MAX_TIMER_MS), late) : undefined;

    let length = 0;
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        this.#output.add(text);
        if ((length += text.length) > MAX_OUTPUT_CHARS)
          void this.kill('killed for writing over 200 million characters');
      });
    }

    const closed = new Promise((resolve) => child.once('close', resolve));
    const code = await new Promise((resolve) => child.once('exit', resolve));
    cancel?.();
    await within(LAST_OUTPUT_MS, () => closed, '').catch(() =>
      child.stdio.forEach((stream) => stream?.destroy()),
    );
    await this.#running.gone;
    this.#succeeded = code === 0;
    this.ending = typeof code === 'number' ? `exit code ${code}` : (this.#killedFor ?? 'killed');
  }
}
