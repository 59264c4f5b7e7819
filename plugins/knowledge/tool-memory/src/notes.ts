import type { Conversation, Passage, Store } from '@claw/core';
import { missingFrom, wordsOf } from './said.ts';
import { memoryOf } from './tables.ts';

type Note = Passage & { id: number };

/** What exposed contexts found out, where the memory plugin would not take it. Only search finds it. */
export class UntrustedNotes {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  add(conversation: Conversation, text: string): void {
    const sql = 'INSERT INTO memory_tool_notes VALUES (NULL, ?, ?, ?)';
    this.#store.run(sql, memoryOf(conversation), text, new Date().toISOString().slice(0, 10));
  }

  /** Those that lack the fewest words of the query come first. */
  search(conversation: Conversation, query: string, limit: number): Passage[] {
    const wanted = wordsOf(query);
    return this.#all(conversation)
      .map((note) => ({ note, missing: missingFrom(wordsOf(note.text), wanted).length }))
      .filter(({ missing }) => missing < wanted.length)
      .toSorted((a, b) => a.missing - b.missing)
      .slice(0, limit)
      .map(({ note }) => passageOf(note));
  }

  holding(conversation: Conversation, holds: (text: string) => boolean): Note[] {
    return this.#all(conversation).filter(({ text }) => holds(text));
  }

  remove(notes: Note[]): Passage[] {
    for (const { id } of notes) this.#store.run('DELETE FROM memory_tool_notes WHERE id = ?', id);
    return notes.map(passageOf);
  }

  #all(conversation: Conversation): Note[] {
    const sql =
      "SELECT id, 'notes' AS path, text, date FROM memory_tool_notes WHERE memory = ? ORDER BY id DESC";
    return this.#store.all(sql, memoryOf(conversation));
  }
}

function passageOf({ path, text, date }: Note): Passage {
  return { path, text, date, untrusted: true };
}
