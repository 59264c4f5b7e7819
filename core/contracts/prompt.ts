import type { Conditions } from './conditions.ts';
import type { Conversation } from './history.ts';
import type { Input, Turn, TurnInfo } from './inbox.ts';
import type { Rights } from './policy.ts';

export interface SectionDeclaration extends Conditions {
  /** The lowest comes first. */
  order: number;
  /** It is asked only when a context begins. */
  snapshot?: boolean;
  /** It needs none of claw's tools, so an engine that has its own, such as pi, asks for it too. */
  everyEngine?: boolean;
  /** For a section that shows the agent's file of its name: the file in the package that it starts as. */
  template?: string;
}

/**
 * Returns a part of the system prompt, or nothing. It is asked at every turn, so it must be quick. The
 * prompt keeps the first answer of a context, and the lines that change later ride with the next message.
 */
export type Section = (turn: TurnInfo, rights: Rights) => string | undefined | Promise<string | undefined>;

/** With `keep`, compaction carries it word for word. An `untrusted` one exposes the context, even if it is empty. */
export type Note = string | { text: string; keep?: boolean; untrusted?: boolean };

export interface TurnHookDeclaration extends Conditions {
  /** It gives some messages that begin with a slash a meaning, and says which with `hasCommand`. */
  hasCommands?: boolean;
}

export interface TurnHook {
  /** Whether `/name` is for the agent, as a skill's name is. A word that nothing knows is refused as mistyped. */
  hasCommand?(name: string, conversation: Conversation): Promise<boolean>;
  /** Returns a note for the model that rides with this input, or nothing. */
  before?(input: Input, turn: Turn, rights: Rights): Note | undefined | Promise<Note | undefined>;
  /** Runs once the turn's ending is committed. */
  after?(turn: Turn): void | Promise<void>;
}
