import type { Turn } from './inbox.ts';
import type { Content } from './outbox.ts';
import type { Schema } from './plugin.ts';

export interface ChatCommandDeclaration {
  description: string;
  /** Its arguments, for `/help`. */
  usage?: string;
  /** `anyone` who is admitted, the `owner` anywhere (the default), or the owner in `private`. */
  who?: 'anyone' | 'owner' | 'private';
  /** It waits for the running turn and the queue. By default a command runs at once. */
  queued?: boolean;
  /** It grants and answers nothing, so piped text may use it. That holds for every command that is for `anyone`. */
  scriptable?: boolean;
  /** `false` leaves it out of `/help` and the menus, for a command that only buttons send. */
  menu?: false;
}

/** Answers `/name text` in Markdown, with no model call. A thrown error becomes the reply. */
export type ChatCommand = (text: string, turn: Turn) => CommandReply | Promise<CommandReply>;

export type CommandReply = string | Pick<Content, 'text' | 'buttons'>;

/** The name of a CLI command is its words, such as `pair approve`. */
export interface CliDeclaration {
  description: string;
  /** Such as `<code> [note...]`. */
  arguments?: string;
  /** An object schema. The property `baseUrl` becomes `--base-url`. `--yes` is always there. */
  options?: Schema;
  example: string;
  aliases?: string[];
  /**
   * It runs in the user's own process and may use the terminal, and reaches the home through `call`. That holds for
   * every command of a terminal entry point. Other commands run in the process that holds the home.
   */
  local?: boolean;
  /**
   * It has a subcommand for each contribution to this point that has `settings`, with those as further
   * options. The contribution's name is the first argument.
   */
  each?: 'channels';
}

/** Returns the exit code, or nothing for 0. A thrown error is printed and exits with 1. */
export type CliCommand<Options = Record<string, unknown>> = (
  run: CliRun<Options>,
) => void | number | Promise<void | number>;

export interface CliRun<Options = Record<string, unknown>> {
  args: string[];
  options: Options & { yes?: boolean };
  /** The folder that the user ran it in. */
  cwd: string;
  /** Writes a line to stdout. */
  print(this: void, text: string): void;
  /**
   * Await this between the parts of a long output, so that it does not pile up in the gateway. It rejects when
   * nobody reads any more.
   */
  drained(this: void): Promise<void>;
  /** Writes a line to stderr. */
  warn(this: void, text: string): void;
  /** Shows a text on stderr, and resolves if `--yes` or the user at a terminal accepts it. Otherwise it throws. */
  confirm(this: void, text: string): Promise<void>;
  /** Calls a `methods` contribution in the process that holds the home, becoming it if there is none. */
  call<Result>(this: void, method: string, params?: object, options?: CallOptions): Promise<Result>;
  /** Runs another `claw` command from a local one, with config.yaml read afresh. Returns its exit code. */
  claw(this: void, ...argv: string[]): Promise<number>;
}

export interface CallOptions {
  onEvent?(event: never): void;
  signal?: AbortSignal;
}

/** Serves the owner's own processes over the private socket. Parameters, events and results are JSON. */
export type Method = (params: never, caller: Caller) => unknown;

export interface Caller {
  emit(event: unknown): void;
  /** Aborted when the caller goes away, or the home changes hands. */
  signal: AbortSignal;
}
