import type { Conversation } from './history.ts';
import type { Actor } from './policy.ts';

export interface Passage {
  /** Where it is kept, such as `memories/2027-01-02.md`. */
  path: string;
  text: string;
  /** `YYYY-MM-DD`, when the passage has a date. */
  date?: string;
  /** It is not known to be the owner's word, so finding it exposes a context. */
  untrusted?: boolean;
}

/** `user` and `memory` hold lasting facts, about the owner and about the rest. `log` holds what happened. */
export type MemoryPlace = 'user' | 'memory' | 'log';

/** How much a file of lasting facts may hold. */
export interface MemoryBudget {
  /** Such as `USER.md`. */
  file: string;
  characters: number;
  /** The key that changes it, at the top of config.yaml or under `agents.NAME`. */
  setting: string;
}

export interface MemoryWriter extends Actor {
  /**
   * `turn`: this text may be a misled model's. It is false, as `exposed` is, for what the owner said or chose
   * to keep, whatever the context has read.
   */
  untrusted: { turn: boolean };
}

/**
 * What an agent remembers. The `memory` tool and `claw memory` work with whichever plugin provides it.
 * An agent's private conversations have one memory between them, and each shared conversation has its own.
 * No method may reach any other. A subagent has none, so no method is called for one. Errors are read by the
 * model or the owner. `memoryContract` in `@claw/core/testing` tests all this.
 */
export interface Memory {
  /**
   * When `writer.untrusted.turn` is set, the text must reach no prompt: keep it for `search` to return as
   * `untrusted`, or throw. The `memory` tool then keeps it itself.
   */
  remember(writer: MemoryWriter, text: string, place: MemoryPlace): Promise<void>;
  /** Puts `text` in the place of the one lasting fact that holds `old`. Without `text`, removes the fact. */
  replace(writer: MemoryWriter, old: string, text?: string): Promise<void>;
  /** The lasting facts, one to a passage. Without this method, `show` must return them so. */
  facts?(conversation: Conversation): Promise<Passage[]>;
  /** Best first. */
  search(conversation: Conversation, query: string, limit: number): Promise<Passage[]>;
  /** What a new context begins with. It is put in the system prompt, so keep it short. */
  show(conversation: Conversation): Promise<Passage[]>;
  /**
   * Removes the entries that hold `text`, from every index too, and returns them. Where there are more
   * than `most`, it throws and removes nothing.
   */
  forget(conversation: Conversation, text: string, most: number): Promise<Passage[]>;
  /** Those of an agent's private memory, if it has any. An import raises them to fit what it brings. */
  budgets?(agent: string): MemoryBudget[];
}

/** Ranks texts by meaning. Each `collection` keeps the vectors of the texts that it last ranked. */
export interface Embeddings {
  /** False until the owner names an embedding model. */
  readonly enabled: boolean;
  /**
   * The items nearest to the query, best first. It never rejects: what the endpoint fails to embed in time
   * is left out, so put the items that matter most first.
   */
  rank<Item>(
    collection: string,
    query: string,
    items: Item[],
    textOf: (item: Item) => string,
  ): Promise<Item[]>;
  clear(collection: string): void;
}
