import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { oneLine } from '@claw/core/lib';
import type { Download } from 'playwright-core';
import { MAX_FILE_BYTES, type NamedFile } from '../protocol.ts';

/** @limit The downloads of one `browser` call. */
const MAX_HELD_DOWNLOADS = 5;
const WAIT_MS = 20_000;

/** Holds what pages download until the next result, within bounds of number and size. */
export class Downloads {
  readonly #dir: string;
  readonly #note: (text: string) => void;
  readonly #running = new Map<Download, Promise<void>>();
  readonly #done: NamedFile[] = [];

  constructor(dir: string, note: (text: string) => void) {
    this.#dir = dir;
    this.#note = note;
  }

  add(download: Download): void {
    const name = oneLine(download.suggestedFilename(), 200);
    const receiving = this.#receive(download, name)
      .catch((error: Error) => this.#note(`${name} was not downloaded: ${error.message}.`))
      .finally(() => this.#running.delete(download));
    this.#running.set(download, receiving);
  }

  /** Hands over the finished ones, after a wait for the others. */
  async take(): Promise<NamedFile[]> {
    await Promise.race([Promise.all(this.#running.values()), setTimeout(WAIT_MS)]);
    if (this.#running.size > 0) this.#note('A download is still running. Use "wait" to get it.');
    return this.#done.splice(0);
  }

  async #receive(download: Download, name: string): Promise<void> {
    try {
      if (this.#running.size + this.#done.length >= MAX_HELD_DOWNLOADS)
        throw new Error(`the limit is ${MAX_HELD_DOWNLOADS} at once`);
      const ending = download.failure();
      const ended = ending.then(() => true);
      for (let isOver = false; !isOver;) {
        isOver = await Promise.race([ended, setTimeout(100, false)]);
        if (this.#largest() > MAX_FILE_BYTES) throw new Error('the limit is 50 MiB');
      }
      if (await ending) throw new Error((await ending)!);
      this.#done.push({ name, bytes: readFileSync(await download.path()) });
    } finally {
      await download.cancel();
      await download.delete().catch(() => undefined);
    }
  }

  /** Playwright tells neither how far a download has come nor which file is its own. */
  #largest(): number {
    const sizes = readdirSync(this.#dir).map(
      (file) => statSync(join(this.#dir, file), { throwIfNoEntry: false })?.size,
    );
    return Math.max(0, ...sizes.map((size) => size ?? 0));
  }
}
