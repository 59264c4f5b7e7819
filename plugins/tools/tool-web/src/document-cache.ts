import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import type { DocumentText } from './read.ts';

/** @limit How long `offset` and `find` use the copy of a document. */
const MAX_AGE_MS = 3600 * 1000;
/** @limit The documents of which `web_fetch` keeps a copy. */
const MAX_KEPT_DOCUMENTS = 32;
const MAX_KEPT_BYTES = 256 * 2 ** 20;

export interface CachedDocument extends DocumentText {
  /** The URL that was asked for, then each that it redirected to. */
  route: string[];
}

/** The documents read lately, on disk, so that their later parts cost neither a download nor memory. */
export class DocumentCache {
  readonly #dir: string;

  constructor(dir: string) {
    this.#dir = dir;
  }

  get(key: string): CachedDocument | undefined {
    const path = this.#pathOf(key);
    return this.#fresh().includes(path) ? (JSON.parse(readText(path)!) as CachedDocument) : undefined;
  }

  put(key: string, document: CachedDocument): void {
    const path = this.#pathOf(key);
    writeFileSync(`${path}.part`, JSON.stringify(document));
    renameSync(`${path}.part`, path);
    this.#fresh();
  }

  /** A file with no name, so that nothing is left of it however claw ends. */
  async scratch(): Promise<FileHandle> {
    const path = this.#pathOf(crypto.randomUUID());
    const file = await open(path, 'w+', 0o600);
    rmSync(path, { force: true });
    return file;
  }

  #pathOf(key: string): string {
    mkdirSync(this.#dir, { recursive: true, mode: 0o700 });
    return join(this.#dir, `${hash('sha256', key)}.v2.json`);
  }

  /** Lists the files that are worth keeping, and removes the rest. */
  #fresh(): string[] {
    const files = readdirSync(this.#dir)
      .map((name) => join(this.#dir, name))
      .map((path) => {
        const { size, mtimeMs } = statSync(path);
        return { path, size, age: Math.abs(Date.now() - mtimeMs) };
      })
      .toSorted((a, b) => a.age - b.age);
    let bytes = 0;
    const kept = files
      .filter(({ age, size }) => age < MAX_AGE_MS && (bytes += size) <= MAX_KEPT_BYTES)
      .slice(0, MAX_KEPT_DOCUMENTS);
    for (const { path } of files.slice(kept.length)) rmSync(path);
    return kept.map(({ path }) => path);
  }
}
