import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';

const SQLITE_BUSY = 5;

/**
 * Takes a lock and returns its release, or nothing if someone else still has it after `waitMs`. The lock is
 * an open SQLite transaction, so the system frees it the moment its holder dies.
 */
export function tryLock(path: string, waitMs = 0): (() => void) | undefined {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const { DatabaseSync } = process.getBuiltinModule('node:sqlite');
  const file = new DatabaseSync(path, { timeout: waitMs });
  try {
    // With its journal in memory it writes nothing, and so works on a full disk.
    file.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return () => file.close();
  } catch (error) {
    file.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return undefined;
    throw error;
  }
}
