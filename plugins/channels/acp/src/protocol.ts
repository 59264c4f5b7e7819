import type {
  Activity,
  ChannelLink,
  Content,
  Inbound,
  OpenQuestion,
  Piece,
  Receipt,
  Settlement,
} from '@claw/core';

// What `claw acp` and the process that holds the home say to each other.

export type Seat = NonNullable<Inbound['local']>;

/** The result of `acp.open`, which takes a `Seat`. */
export interface Opening {
  commands: ChannelLink['commands'];
  /** What was said in the session, oldest first. */
  earlier: { said: string; reply?: string }[];
}

export interface PromptContent extends Pick<Inbound, 'text' | 'enclosed'> {
  files: { name: string; base64: string }[];
}

/** For `acp.prompt`. A repeat waits for the same turn. */
export interface Prompt extends PromptContent {
  /** Unique to the prompt, and also what `acp.cancel` takes. */
  chat: string;
  local: Seat;
}

export type PromptEvent =
  | { activity: Activity }
  | { piece: Piece }
  | { question: OpenQuestion }
  | { code: string; settlement: Settlement };

export type PromptResult = Pick<Receipt, 'status' | 'reply'>;

export function withFiles({ text, files = [] }: Content): string {
  return [text, ...files.map(({ path }) => `Attached: ${path}`)].filter(Boolean).join('\n\n');
}
