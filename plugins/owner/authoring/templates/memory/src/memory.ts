import { hash } from 'node:crypto';
import { join } from 'node:path';
import type { Conversation, Memory, MemoryPlace, MemoryWriter, Passage } from '@claw/core';
import { readText, replaceFile } from '@claw/core/lib';

/** Replace the files with your own store or index. An entry's `path` is its place. */
export class FileMemory implements Memory {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  async remember(call: MemoryWriter, text: string, place: MemoryPlace): Promise<void> {
    const { conversation } = call.turn;
    const date = new Date().toISOString().slice(0, 10);
    // A web page or a mail must not be able to change what the agent believes, so only search finds this.
    const entry = call.untrusted.turn
      ? { path: 'log', text, date, untrusted: true }
      : { path: place, text, date };
    this.#write(conversation, [...this.#read(conversation), entry]);
  }

  async replace(call: MemoryWriter, old: string, text?: string): Promise<void> {
    if (call.untrusted.turn) throw new Error('Only the owner can change a lasting fact.');
    const { conversation } = call.turn;
    const entries = this.#read(conversation);
    const found = entries.filter((entry) => entry.path !== 'log' && entry.text.includes(old));
    if (found.length !== 1) throw new Error(`${found.length} facts hold that text, and exactly one must.`);
    const replaced = text ? [{ ...found[0]!, text }] : [];
    this.#write(conversation, entries.toSpliced(entries.indexOf(found[0]!), 1, ...replaced));
  }

  async search(conversation: Conversation, query: string, limit: number): Promise<Passage[]> {
    const wanted = wordsOf(query);
    return this.#read(conversation)
      .map((entry) => ({ entry, score: wordsOf(entry.text).intersection(wanted).size }))
      .filter(({ score }) => score > 0)
      .toSorted((a, b) => b.score - a.score)
      .slice(0, limit)
      .map(({ entry }) => entry);
  }

  /** Lasting facts are in the system prompt. The agent searches for the rest. */
  async show(conversation: Conversation): Promise<Passage[]> {
    return this.#read(conversation).filter(({ path }) => path !== 'log');
  }

  async forget(conversation: Conversation, text: string, most: number): Promise<Passage[]> {
    const entries = this.#read(conversation);
    const { gone = [], kept = [] } = Object.groupBy(entries, (entry) =>
      entry.text.includes(text) ? 'gone' : 'kept',
    );
    if (gone.length > most) throw new Error(`${gone.length} entries hold that text. Be more exact.`);
    this.#write(conversation, kept);
    return gone;
  }

  /** The owner's conversations with an agent share one memory. Each shared one has its own. */
  #fileOf({ id, agent, audience }: Conversation): string {
    const whose = audience === 'private' ? `agent ${agent}` : `conversation ${id}`;
    return join(this.#folder, `${hash('sha256', whose)}.v1.json`);
  }

  #read(conversation: Conversation): Passage[] {
    return JSON.parse(readText(this.#fileOf(conversation)) ?? '[]');
  }

  #write(conversation: Conversation, entries: Passage[]): void {
    replaceFile(this.#fileOf(conversation), JSON.stringify(entries));
  }
}

function wordsOf(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
}
