import type { Activity, ChannelLink, Inbound, OpenQuestion, Piece, Settlement } from '@claw/core';

// What a terminal and the process that holds the home say to each other.

export interface TerminalIdentity {
  /** The terminal's address: its process id, then the time when it started. */
  chat: string;
  local: NonNullable<Inbound['local']>;
}

export type MessageText = Pick<Inbound, 'text' | 'untrusted' | 'enclosed'> &
  Pick<TerminalIdentity['local'], 'question'>;

export interface TerminalMessage extends MessageText {
  id: string;
}

export interface AttachParams extends TerminalIdentity {
  /** The messages that have no reply yet. The holder ignores a repeat, so attaching again is safe. */
  waiting: TerminalMessage[];
  /** Nobody reads what it prints beside its reply, so it must not take another terminal's messages. */
  muted?: boolean;
  /** It is open for longer than one turn, so it is shown every question. */
  stays?: boolean;
}

export interface SayParams extends TerminalIdentity {
  message: TerminalMessage;
}

/** `messages` are the ids of this terminal's messages that a turn has just taken up, or answered. */
export type TerminalEvent =
  | { type: 'attached'; withGateway: boolean }
  | { type: 'activity'; turn: string; activity: Activity; messages: string[] }
  | { type: 'question'; question: OpenQuestion }
  | ({ type: 'settled'; code: string } & Settlement)
  /** Its messages wait for other work, which `behind` names. */
  | { type: 'queued'; behind: string }
  /** An exchange in this terminal's topic that took place on another channel. */
  | { type: 'elsewhere'; channel: string; said: string; reply: string }
  /** A `missed` piece was meant for a terminal that has gone. */
  | { type: 'piece'; piece: Piece; missed: boolean; messages: string[] };

export interface ChatLocation {
  agent: string;
  topic?: string;
  /** The project folder that the terminal is in. */
  project?: string;
}

/** What the chat needs before it draws anything. */
export interface ChatStartup {
  hasModel: boolean;
  commands: ChannelLink['commands'];
  /** The last exchanges of the current context, oldest first. */
  recent: { said: string; reply?: string }[];
  /** What the owner has typed into terminals, oldest first. */
  typed: string[];
  /** The project is not granted, and the owner has not said no to that. */
  offersProject: boolean;
}

export function newTerminalAddress(): string {
  return `${process.pid}-${Date.now().toString(36)}`;
}
