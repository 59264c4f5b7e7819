import { type FSWatcher, watch } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { Conversation } from '@claw/core';
import { filesAt, locate, LOGS, type MemoryFile, notesOf } from '../folder.ts';

/** A network drive does not report what other machines change. */
const TRUSTED_MS = 30_000;

/**
 * Lists an audience's files. Looking at years of logs takes longer than searching them, so their list is
 * kept until one changes. Only Linux tells of a change as it happens, so elsewhere it is made each time.
 */
export class FileListing {
  readonly #watchers: FSWatcher[] = [];
  #logs: MemoryFile[] = [];
  #folder?: string;
  #until = 0;

  async files(conversation: Conversation): Promise<MemoryFile[]> {
    // The event loop polls between these two, and so delivers the news of every change up to now.
    await setImmediate();
    await setImmediate();
    const folder = locate(conversation, LOGS);
    if (folder !== this.#folder || this.#watchers.length === 0 || performance.now() > this.#until) {
      this.close();
      this.#folder = folder;
      this.#until = performance.now() + TRUSTED_MS;
      this.#logs = filesAt(conversation, LOGS, (path) => this.#watch(path));
    }
    return notesOf(conversation)
      .flatMap((name) => filesAt(conversation, name))
      .concat(this.#logs);
  }

  close(): void {
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }

  #watch(folder: string): void {
    if (process.platform !== 'linux') return;
    try {
      const changed = (): void => this.close();
      this.#watchers.push(watch(folder, { persistent: false }, changed).on('error', changed));
    } catch {
      // The system allows only so many watches.
      this.#until = 0;
    }
  }
}
