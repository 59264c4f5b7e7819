import { fstatSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '@claw/core/lib';
import {
  type BytePath,
  exactStatsAt,
  type OpenFile,
  openParentFolder,
  openWithoutLinks,
  statsAt,
} from '@claw/core/lib/system';
import { smallKey } from './contents.ts';
import type { UndoDatabase } from './database.ts';
import { countActiveDays } from './days.ts';
import { ENTER, type Unlocker, READ } from './unlocker.ts';
import {
  identifyInode,
  isLarge,
  largeKey,
  MAX_SMALL_BYTES,
  parseVersion,
  type FileVersion,
} from './versions.ts';

/** A package manager or a compiler fills such a folder, and can fill it again. */
const DEPENDENCY_MARKS = ['pyvenv.cfg', 'CACHEDIR.TAG'];

/** The stamp of what must be read again next time. */
export const UNSETTLED = '';

/** It changes whenever the file does, but for a second write within one tick of the clock. */
export function computeStamp(stats: Stats): string {
  return `${stats.ino}:${stats.mode}:${stats.size}:${shortTime(stats.mtimeMs)}:${shortTime(stats.ctimeMs)}`;
}

/** Small integers are several times quicker to spell. The prime keeps whole seconds apart for decades. */
function shortTime(ms: number): number {
  return (Math.trunc(ms * 1000) % 1_073_741_789) | 0;
}

export interface FileReading {
  version: FileVersion;
  /** Of a small file. */
  bytes?: Buffer;
}

/** What was last seen at each path, and how to see what is there now. */
export class FileInventory {
  readonly #database: UndoDatabase;
  readonly #unlocker: Unlocker;

  constructor(database: UndoDatabase, unlocker: Unlocker) {
    this.#database = database;
    this.#unlocker = unlocker;
  }

  get(path: BytePath): { stamp: string; version: FileVersion } | undefined {
    const sql = 'SELECT stamp, version FROM files WHERE folder = ? AND name = ?';
    const row = this.#database.get<{ stamp: string; version: string }>(sql, dirname(path), basename(path));
    return row && { stamp: row.stamp, version: parseVersion(row.version)! };
  }

  kindAt(path: BytePath): FileVersion['kind'] | undefined {
    const sql = `SELECT version ->> 'kind' AS kind FROM files WHERE folder = ? AND name = ?`;
    return this.#database.get<Pick<FileVersion, 'kind'>>(sql, dirname(path), basename(path))?.kind;
  }

  /** Each name in a folder to its stamp. */
  stampsIn(folder: BytePath): Map<string, string> {
    // One text is much quicker to fetch than many rows, and neither a name nor a stamp has a slash.
    const sql = `SELECT group_concat(name || '/' || stamp, '/') AS list FROM files WHERE folder = ?`;
    const parts = this.#database.get<{ list: string | null }>(sql, folder)!.list?.split('/') ?? [];
    const stamps = new Map<string, string>();
    for (let index = 0; index < parts.length; index += 2) stamps.set(parts[index]!, parts[index + 1]!);
    return stamps;
  }

  /** What is at a path now. */
  see(path: BytePath): FileVersion | undefined {
    using _ = this.#unlocker.unlock(dirname(path), READ | ENTER);
    const stats = exactStatsAt(path);
    const known = this.get(path);
    return (
      stats &&
      (known?.stamp === computeStamp(stats) ? known.version : this.read(path, stats, known?.version).version)
    );
  }

  /** Another hard link to a file that had several. */
  findLinkTo(file: FileVersion, except: BytePath): BytePath | undefined {
    if (!file.linked) return undefined;
    return this.#pathsWith(file.content, file.identity).find((path) => {
      const now = path === except ? undefined : this.see(path);
      return (
        now?.identity === file.identity &&
        now.content === file.content &&
        (isLarge(now) || now.mode === file.mode)
      );
    });
  }

  /** Whether a file has hard links in places that undo has not seen. */
  hasUnseenLinks(file: FileVersion, stats: Stats): boolean {
    return stats.nlink > 1 && stats.nlink > this.#pathsWith(file.content, file.identity).length;
  }

  /** Whether a large file is still at some path where it was seen. */
  hasLarge(key: string): boolean {
    return this.#pathsWith(key, '').some((path) => this.see(path)?.content === key);
  }

  #pathsWith(content: string, identity: string): BytePath[] {
    const sql = 'SELECT folder, name FROM files WHERE content = ? AND instr(version, ?)';
    const rows = this.#database.all<{ folder: string; name: string }>(sql, content, identity);
    return rows.map(({ folder, name }) => join(folder, name));
  }

  set(path: BytePath, version: FileVersion | undefined, stamp = UNSETTLED): void {
    const place = [dirname(path), basename(path)];
    if (!version) return void this.#database.run('DELETE FROM files WHERE folder = ? AND name = ?', ...place);
    const sql = 'INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)';
    this.#database.run(sql, ...place, stamp, version.content, JSON.stringify(version));
  }

  identityOf(stats: Stats): string {
    const inode = identifyInode(stats);
    const sql = 'SELECT identity FROM stand_ins WHERE inode = ?';
    return this.#database.get<{ identity: string }>(sql, inode)?.identity ?? inode;
  }

  /** From now on this copy counts as the file that it was made from. */
  addStandIn(copy: Stats, { identity }: FileVersion): void {
    const sql = 'INSERT OR REPLACE INTO stand_ins VALUES (?, ?, ?)';
    this.#database.run(sql, identifyInode(copy), identity, countActiveDays(this.#database));
  }

  /** Throws if the file cannot be read, or a link has been put on the way to it. */
  read(path: BytePath, stats: Stats, known: FileVersion | undefined): FileReading {
    const identity = this.identityOf(stats);
    const version = (kind: FileVersion['kind'], content = ''): FileVersion => ({
      kind,
      mode: stats.mode & 0o7777,
      content,
      size: stats.isFile() ? stats.size : 0,
      modifiedAt: Math.round(stats.mtimeMs),
      user: stats.uid,
      group: stats.gid,
      identity,
      linked: (stats.isFile() && stats.nlink > 1) || undefined,
    });

    if (stats.isDirectory()) {
      const wasSo = known?.kind === 'dependencies' && known.identity === identity;
      return wasSo || holdsDependencies(path, known)
        ? { version: version('dependencies', `${identity}/${stats.mtimeMs}`) }
        : { version: version('folder') };
    }
    if (stats.isSymbolicLink()) {
      using place = openParentFolder(path);
      return { version: version('link', readlinkSync(place.path, 'latin1')) };
    }
    if (!stats.isFile()) return { version: version('special') };
    if (stats.size > MAX_SMALL_BYTES) return { version: version('file', largeKey(identity, stats)) };

    using opened = this.open(path);
    const now = fstatSync(opened.fd);
    if (!now.isFile() || now.size > MAX_SMALL_BYTES) return this.read(path, now, known);
    const bytes = readFileSync(opened.fd);
    return { version: version('file', smallKey(bytes)), bytes };
  }

  open(path: BytePath): OpenFile {
    try {
      return openWithoutLinks(path);
    } catch (error) {
      if (codeOf(error) !== 'EACCES') throw error;
      using _ = this.#unlocker.unlock(path, READ);
      return openWithoutLinks(path);
    }
  }
}

/** A folder that is protected stays so, whatever mark a command puts in it. */
export function holdsDependencies(folder: BytePath, known?: FileVersion): boolean {
  if (basename(folder) === 'node_modules') return true;
  if (known?.kind === 'folder') return false;
  return DEPENDENCY_MARKS.some((name) => {
    try {
      return statsAt(`${folder}/${name}`)?.isFile();
    } catch {
      return known?.kind === 'dependencies';
    }
  });
}
