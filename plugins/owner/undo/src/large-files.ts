import { fstatSync, linkSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '@claw/core/lib';
import { type OpenFile, openParentFolder } from '@claw/core/lib/system';
import type { UndoStorage } from './storage.ts';
import type { LargeFile } from './scan.ts';
import { fitsLargeKey, largeKey } from './versions.ts';

/** @limit The large files in one folder, smallest first, that undo copies before a command runs. */
const MAX_COPIED_BYTES = 64 * 2 ** 20;
/** The next are held open, and copied only if they are deleted. */
const MAX_OPEN_BYTES = 2 ** 30;
const MAX_OPEN_FILES = 128;

/**
 * Keeps large files from vanishing while a command runs. An open file is as it was to every other program.
 * A hard link is not, since it changes the file's time and gzip refuses it, so it is the last resort.
 */
export class LargeFileKeeper {
  readonly #storage: UndoStorage;
  readonly #linksFolder: string;
  readonly #open = new Map<string, OpenFile>();

  constructor(storage: UndoStorage) {
    this.#storage = storage;
    this.#linksFolder = join(storage.folder, 'held');
  }

  /** Returns the bytes of the files that it could not hold. */
  async hold(files: LargeFile[], maxCopiedBytes: number): Promise<number> {
    const { contents, database, inventory } = this.#storage;
    const room = files.length > 0 ? contents.room() : 0;
    let [total, unheld] = [0, 0];
    for (const file of files.toSorted((a, b) => a.stats.size - b.stats.size)) {
      await database.pace();
      const key = largeKey(inventory.identityOf(file.stats), file.stats);
      total += file.stats.size;
      if (contents.has(key) || this.#open.has(key)) continue;
      const fits = (limit: number): boolean => total <= Math.min(limit, room);
      try {
        if (fits(Math.min(MAX_COPIED_BYTES, maxCopiedBytes))) await this.copy(key, file);
        else if (fits(MAX_OPEN_BYTES) && this.#open.size < MAX_OPEN_FILES)
          this.#open.set(key, inventory.open(file.path));
        else this.#link(key, file);
      } catch {
        unheld += file.stats.size;
      }
    }
    return unheld;
  }

  async copy(key: string, { path }: LargeFile): Promise<void> {
    using opened = this.#storage.inventory.open(path);
    await this.#storage.contents.copyLarge(key, opened);
  }

  /** Whether a file that is held open has been deleted, so that a crash would be the end of it. */
  hasDeleted(): boolean {
    return this.#open.values().some(({ fd }) => fstatSync(fd).nlink === 0);
  }

  async rescueDeleted(): Promise<void> {
    for (const [key, { fd }] of this.#open) if (fstatSync(fd).nlink === 0) await this.#close(key, true);
  }

  /** Lets go of every file, and keeps those that are gone and that a change needs. Scan first. */
  async release(): Promise<void> {
    const { changes, contents, database, inventory } = this.#storage;
    const isNeeded = (key: string): boolean => changes.needsContent(key) && !inventory.hasLarge(key);
    for (const key of this.#open.keys()) await this.#close(key, isNeeded(key));
    for (const key of unlessMissing(() => readdirSync(this.#linksFolder)) ?? []) {
      const link = join(this.#linksFolder, key);
      if (isNeeded(key) && fitsLargeKey(key, lstatSync(link))) renameSync(link, contents.largePath(key));
      rmSync(link, { force: true });
      await database.pace();
    }
  }

  /** Lets go of every file, when there are no records to consult. */
  abandon(): void {
    for (const opened of this.#open.values()) opened[Symbol.dispose]();
    this.#open.clear();
  }

  async #close(key: string, keep: boolean): Promise<void> {
    const { contents } = this.#storage;
    using opened = this.#open.get(key)!;
    this.#open.delete(key);
    const stats = fstatSync(opened.fd);
    if (keep && fitsLargeKey(key, stats) && stats.size <= contents.room())
      await contents.copyLarge(key, opened);
  }

  #link(key: string, { path, stats }: LargeFile): void {
    const link = join(this.#linksFolder, key);
    if (lstatSync(link, { throwIfNoEntry: false })) return;
    mkdirSync(this.#linksFolder, { recursive: true, mode: 0o700 });
    using place = openParentFolder(path);
    linkSync(place.path, link);
    if (lstatSync(link).ino !== stats.ino) rmSync(link);
  }
}
