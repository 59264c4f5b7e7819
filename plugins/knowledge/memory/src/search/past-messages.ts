import { setImmediate } from 'node:timers/promises';
import type { Conversation, History, Passage, Store, StoredMessage } from '@claw/core';
import { clip, oneLine } from '@claw/core/lib';

// History is append-only, so what is forgotten is marked. The marks outlive any index, and hold no text.
const MIGRATIONS = ['CREATE TABLE memory_forgotten (message INTEGER PRIMARY KEY) STRICT'];
const SPEAKERS = { owner: 'Owner', guest: 'Guest', automatic: 'Automatic input', external: 'Outside system' };
const BATCH = 100;
/** @limit The part of a past message that memory search covers. */
const MAX_MESSAGE_CHARS = 20_000;

export type Said = StoredMessage & { conversation: string };

/** The stored messages that an audience may see. */
export class PastMessages {
  readonly #history: History;
  readonly #store: Store;

  constructor(history: History, store: Store) {
    this.#history = history;
    this.#store = store;
    store.migrate('memory', MIGRATIONS);
  }

  /** Yields them in batches, oldest first, each with the id to go on from. Other work runs between batches. */
  async *since(viewer: Conversation, after: number, signal: AbortSignal): AsyncGenerator<[Said[], number]> {
    const only = viewer.audience === 'shared' ? viewer.id : undefined;
    for (let batch; (batch = this.#history.since(after, BATCH, only)).length > 0;) {
      const ids = [...new Set(batch.map(({ conversation }) => conversation))];
      const visible = ids.filter(
        (id) => id === only || isPrivateTo(viewer.agent, this.#history.conversation(id)),
      );
      after = batch.at(-1)!.id;
      yield [batch.filter(({ conversation }) => visible.includes(conversation)), after];
      await setImmediate(undefined, { signal });
    }
  }

  /** Whether it is a person's or the agent's words, and not forgotten. */
  isRemembered({ id, message }: Said): boolean {
    const sql = 'SELECT 1 FROM memory_forgotten WHERE message = ?';
    return message.role !== 'tool' && message.text.trim() !== '' && !this.#store.get(sql, id);
  }

  forget(messages: Said[]): void {
    this.#store.transaction(() => {
      for (const { id } of messages) this.#store.run('INSERT OR IGNORE INTO memory_forgotten VALUES (?)', id);
    });
  }
}

export function passageOf({ conversation, message }: Said, date: string): Passage {
  const speaker = message.role === 'user' ? SPEAKERS[message.origin ?? 'owner'] : 'Agent';
  const text = `${speaker}: ${oneLine(clip(message.text, MAX_MESSAGE_CHARS))}`;
  return { path: `conversation:${conversation}`, date, text };
}

/** A subagent's conversation is no part of anyone's memory. */
function isPrivateTo(agent: string, conversation: Conversation | undefined): boolean {
  return (
    conversation?.agent === agent && conversation.audience === 'private' && conversation.kind !== 'subagent'
  );
}
