import { accessSync, chmodSync, constants } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '@claw/core/lib';
import {
  type BytePath,
  exactStatsAt,
  IS_LINUX,
  isGone,
  O_PATH,
  openParentFolder,
  openWithoutLinks,
  type PathInFolder,
  statsAt,
  toSystemPath,
} from '@claw/core/lib/system';
import type { UndoDatabase } from './database.ts';

export const { R_OK: READ, W_OK: WRITE, X_OK: ENTER } = constants;

export function setMode(path: BytePath, mode: number): void {
  if (IS_LINUX) {
    using opened = openWithoutLinks(path, O_PATH);
    chmodSync(opened.path, mode);
  } else if (exactStatsAt(path)?.isSymbolicLink() === false) chmodSync(toSystemPath(path), mode);
}

/** Gets into the owner's read-only and unreadable places, as a command can, and leaves their modes as they were. */
export class Unlocker {
  readonly #database: UndoDatabase;

  constructor(database: UndoDatabase) {
    this.#database = database;
  }

  /** Allows this access to a path, if it is the owner's, until the result is disposed of. */
  unlock(path: BytePath, access: number): Disposable {
    using relocks = new DisposableStack();
    if (!isDenied(path, access)) return relocks.move();
    relocks.use(this.unlock(dirname(path), ENTER));
    const stats = isDenied(path, access) ? statsAt(path) : undefined;
    if (stats?.uid === process.getuid!()) {
      relocks.use(this.promiseMode(path, stats.mode & 0o7777));
      setMode(path, stats.mode | (access << 6));
    }
    return relocks.move();
  }

  /** Opens the folder of a path for changes, even if it is read-only. */
  enter(path: BytePath): PathInFolder {
    using stack = new DisposableStack();
    stack.use(this.unlock(dirname(path), READ | WRITE | ENTER));
    const place = stack.use(openParentFolder(path));
    const held = stack.move();
    return { ...place, [Symbol.dispose]: () => held.dispose() };
  }

  /** The path gets this mode when the result is disposed of, or else after a crash. */
  promiseMode(path: BytePath, mode: number): Disposable {
    this.#database.run('INSERT OR IGNORE INTO unlocked VALUES (?, ?)', path, mode);
    this.#database.commit();
    return { [Symbol.dispose]: () => this.#relock(path, mode) };
  }

  relockAfterCrash(): void {
    const sql = 'SELECT path, mode FROM unlocked ORDER BY path DESC';
    for (const { path, mode } of this.#database.all<{ path: BytePath; mode: number }>(sql))
      this.#relock(path, mode);
  }

  #relock(path: BytePath, mode: number): void {
    try {
      setMode(path, mode);
    } catch (error) {
      if (!isGone(error) && !['EACCES', 'EPERM', 'ENOTSUP'].includes(codeOf(error) ?? '')) throw error;
    }
    this.#database.run('DELETE FROM unlocked WHERE path = ?', path);
  }
}

function isDenied(path: BytePath, access: number): boolean {
  try {
    if (!statsAt(path)) return false;
    accessSync(toSystemPath(path), access);
    return false;
  } catch (error) {
    return codeOf(error) === 'EACCES';
  }
}
