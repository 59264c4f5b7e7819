import { hash } from 'node:crypto';
import { constants, lstatSync, mkdirSync, readdirSync, renameSync, rmSync, statfsSync } from 'node:fs';
import { copyFile, open } from 'node:fs/promises';
import { join } from 'node:path';
import type { OpenFile } from '@claw/core/lib/system';
import type { UndoDatabase } from './database.ts';
import { fitsLargeKey, isLargeKey } from './versions.ts';

/** Copies never take the last twentieth of a disk, or this much of a large one. */
const MAX_RESERVED_BYTES = 512 * 2 ** 20;
const MIN_RESERVED_BYTES = 4 * 2 ** 20;

export function smallKey(bytes: Uint8Array): string {
  return hash('sha256', bytes, 'hex').slice(0, 40);
}

/** The bytes of files. Small ones are in the database, and each large one is a file. */
export class ContentStore {
  readonly #database: UndoDatabase;
  readonly #largeFolder: string;

  constructor(database: UndoDatabase, folder: string) {
    this.#database = database;
    this.#largeFolder = join(folder, 'large');
    mkdirSync(this.#largeFolder, { recursive: true, mode: 0o700 });
  }

  has(key: string): boolean {
    if (!isLargeKey(key)) return !!this.#database.get('SELECT 1 FROM contents WHERE key = ?', key);
    // It may have another hard link, through which it has been changed.
    const stats = lstatSync(this.largePath(key), { throwIfNoEntry: false });
    return !!stats && fitsLargeKey(key, stats);
  }

  readSmall(key: string): Buffer | undefined {
    const row = this.#database.get<{ bytes: Uint8Array }>('SELECT bytes FROM contents WHERE key = ?', key);
    return row && Buffer.from(row.bytes.buffer, row.bytes.byteOffset, row.bytes.length);
  }

  saveSmall(key: string, bytes: Uint8Array): void {
    // An empty buffer may be bound as null.
    this.#database.run(`INSERT OR IGNORE INTO contents VALUES (?, coalesce(?, x''))`, key, bytes);
  }

  largePath(key: string): string {
    return join(this.#largeFolder, key);
  }

  largeKeys(): string[] {
    return readdirSync(this.#largeFolder);
  }

  async copyLarge(key: string, source: OpenFile): Promise<void> {
    const unfinished = this.largePath('unfinished');
    try {
      await copyFile(source.path, unfinished, constants.COPYFILE_FICLONE);
      await using copy = await open(unfinished, 'r');
      const modifiedAt = new Date(Number(key.split('_').at(-1)));
      await copy.utimes(modifiedAt, modifiedAt);
      await copy.chmod(0o600);
      await copy.sync();
      renameSync(unfinished, this.largePath(key));
    } finally {
      rmSync(unfinished, { force: true });
    }
  }

  /** How many more bytes the disk can spare. */
  room(): number {
    const { bavail, blocks, bsize } = statfsSync(this.#largeFolder);
    const reserved = Math.min(Math.max((blocks * bsize) / 20, MIN_RESERVED_BYTES), MAX_RESERVED_BYTES);
    return Math.max(bavail * bsize - reserved, 0);
  }

  /** A small file is written twice, to the write-ahead log and then to the database. */
  roomForSmall(): number {
    return this.room() / 2;
  }
}
