import type { CommandSpec, TurnInfo } from '@claw/core';

export interface CallbackDeclaration {
  /** The paths of the POST requests that it answers, such as `/v1/infer`. */
  paths: string[];
  /** How often one sandboxed command may call it. */
  maxCalls: number;
  /** It does no real work when the script is a `rehearsal`. Without this, a rehearsal's requests are refused. */
  rehearses?: boolean;
}

/** A request from a running command, which has shown its `$CLAW_RUN_TOKEN`. */
export interface CallbackRequest extends Pick<CommandSpec, 'script'> {
  path: string;
  body: string;
  /** The command's turn. Its signal is aborted when the command ends or hangs up. */
  turn: TurnInfo;
  /** Outside the sandbox a command has the owner's rights already, so it may ask for more. */
  sandboxed: boolean;
}

/** Returns the body of the answer. What it throws is the command's error. */
export type Callback = (request: CallbackRequest) => string | Promise<string>;

declare module '@claw/core' {
  interface Points<D> {
    /** What a command or a script may ask of claw while it runs. */
    callbacks: { declaration: CallbackDeclaration; value: Callback };
  }
}
