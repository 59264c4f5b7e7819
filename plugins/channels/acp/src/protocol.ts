import { join } from 'node:path';
import type {
  Activity,
  ChannelLink,
  Host,
  Inbound,
  OpenQuestion,
  Piece,
  Receipt,
  Settlement,
} from '@claw/core';
import { socketIn } from '@claw/core/lib/system';

// What `claw acp` and the process that holds the home say to each other.

export type SessionOptions = NonNullable<Inbound['local']>;

/** The result of `acp.open`, which takes a `SessionOptions`. */
export interface OpenedSession {
  commands: ChannelLink['commands'];
  /** What was said in the session, oldest first. */
  earlier: { said: string; reply?: string }[];
}

export interface PromptContent extends Pick<Inbound, 'text' | 'enclosed'> {
  files: { name: string; base64: string }[];
}

/** For `acp.prompt`. A repeat waits for the same turn. */
export interface PromptParams extends PromptContent {
  /** Unique to the prompt, and also what `acp.cancel` takes. */
  chat: string;
  local: SessionOptions;
}

export type PromptEvent =
  | { activity: Activity }
  | { piece: Piece }
  | { question: OpenQuestion }
  | { code: string; settlement: Settlement };

export type PromptResult = Pick<Receipt, 'status' | 'reply'>;

export function socketPath(host: Host): string {
  return socketIn(join(host.home, 'state'), 'acp');
}
