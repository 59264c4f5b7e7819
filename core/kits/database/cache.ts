import { closeSync, openSync, rmSync } from 'node:fs';
import type { DatabaseSync } from 'node:sqlite';

const DAMAGED = [11, 26];

/** Opens a private SQLite file for data that can be made again, so its commits do not wait for the disk. */
export function openCache(file: string, schema: string): DatabaseSync {
  closeSync(openSync(file, 'a', 0o600));
  const db = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(file, { timeout: 5000 });
  try {
    db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; ${schema}`);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

export function removeCache(file: string): void {
  for (const suffix of ['', '-wal', '-shm']) rmSync(file + suffix, { force: true });
}

/** Whether SQLite found its file corrupt, or no database at all. */
export function isDamage(error: unknown): boolean {
  return DAMAGED.includes(((error as { errcode?: number }).errcode ?? 0) & 0xff);
}

/** A file name for the cache of `key`, which may be any text. */
export function cacheName(key: string, version: number): string {
  return `${process.getBuiltinModule('node:crypto').hash('sha256', key).slice(0, 32)}.v${version}.sqlite`;
}
