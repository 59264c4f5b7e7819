import {
  copyFileSync,
  createWriteStream,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { codeOf, messageOf, openExactly } from '@claw/core/lib';
import {
  isDamage,
  removeCache,
  copyDatabase,
  databaseFiles,
  describeDamage,
  expectedCommits,
  faultAtOpening,
  openToRead,
  REPAIR_ADVICE,
  sizeOf,
} from '@claw/core/lib/database';
import { VERSION } from '../install.ts';
import type { Paths } from '../paths.ts';
import { END_OF_ARCHIVE, fileBlocks, folderBlocks, textBlocks } from './blocks.ts';
import { contentsOf, type BackupItem } from './contents.ts';
import { FORMAT, HOME, type BackupIndex, INDEX } from './format.ts';
import { verifyArchive } from './verify.ts';

/** SQLITE_READONLY and SQLITE_CANTOPEN. */
const SQLITE_CANNOT_WRITE = [8, 14];

export interface BackupOptions {
  secrets: boolean;
  onProgress(bytes: number): void;
}

export interface BackupReport {
  files: number;
  /** What could not be read, each with the cause. */
  skipped: Set<string>;
}

/** Writes the whole backup to `file` once it has read it back, or nothing. The gateway may run meanwhile. */
export async function createBackup(
  { home }: Paths,
  file: string,
  options: BackupOptions,
): Promise<BackupReport> {
  const files = databaseFiles(home);
  // It is read first, since the gateway may be committing.
  const commits = expectedCommits(files);
  // Opening an empty database would delete its log, which a repair needs.
  const fault = !sizeOf(files.database) && faultAtOpening(files);
  if (fault) throw new Error(`No backup was written: ${fault} ${REPAIR_ADVICE}`);
  const databases: string[] = [];
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const scratch = mkdtempSync(join(dirname(file), `.${basename(file)}-`));
  const report: BackupReport = { files: 0, skipped: new Set() };
  const links: BackupIndex['links'] = {};

  function blocksOf(item: BackupItem): Iterable<Uint8Array> {
    const [source, name] = [join(home, item.path), join(HOME, item.path)];
    if (item.kind === 'link') {
      links[item.path] = item.target;
      return [];
    }
    if (item.kind === 'folder') return folderBlocks(name, statSync(source));
    const fd =
      item.kind === 'database' ? snapshot(source, scratch) : openExactly(realPathOf(home, item.path));
    report.files++;
    if (item.kind === 'database') databases.push(item.path);
    return fileBlocks(name, fd);
  }

  function* blocks(): Iterable<Uint8Array> {
    const { secrets } = options;
    for (const item of contentsOf(home, secrets, (problem) => report.skipped.add(problem))) {
      try {
        yield* blocksOf(item);
      } catch (error) {
        if (codeOf(error) === 'EACCES') report.skipped.add(messageOf(error));
        else if (codeOf(error) !== 'ENOENT') throw error;
      }
      options.onProgress(gzip.bytesWritten);
    }
    const index: BackupIndex = {
      format: FORMAT,
      claw: VERSION,
      madeAt: new Date().toISOString(),
      home,
      secrets,
      links,
    };
    yield* textBlocks(INDEX, JSON.stringify(index));
    yield END_OF_ARCHIVE;
  }

  const gzip = createGzip({ level: 3, chunkSize: 256 * 1024 });
  try {
    const archive = join(scratch, 'archive');
    await pipeline(blocks(), gzip, createWriteStream(archive, { mode: 0o600, flush: true }));
    await verifyArchive(archive, { files: report.files, databases, commits }, scratch);
    renameSync(archive, file);
    return report;
  } catch (error) {
    throw new Error(`No backup was written: ${messageOf(error)}`, { cause: error });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** One moment of a database that another process may be writing. */
function snapshot(source: string, scratch: string): number {
  const copy = join(scratch, 'database');
  try {
    copyWhereverItLies(source, copy);
  } catch (error) {
    if (isDamage(error))
      throw new Error(`${describeDamage(source, messageOf(error))} ${REPAIR_ADVICE}`, { cause: error });
    throw new Error(`${source} could not be copied: ${messageOf(error)}`, { cause: error });
  }
  const fd = openSync(copy, 'r');
  rmSync(copy);
  return fd;
}

/** SQLite needs files of its own beside a database. Where it may not make them, nobody is writing, so a plain copy holds. */
function copyWhereverItLies(source: string, copy: string): void {
  try {
    using database = openToRead(source);
    copyDatabase(database, copy);
  } catch (error) {
    const { errcode = 0 } = error as { errcode?: number };
    if (!SQLITE_CANNOT_WRITE.includes(errcode & 0xff)) throw error;
    const plain = `${copy}-plain`;
    for (const suffix of ['', '-wal'].filter((each) => existsSync(source + each)))
      copyFileSync(source + suffix, plain + suffix);
    using database = openToRead(plain);
    copyDatabase(database, copy);
    removeCache(plain);
  }
}

/** Only the first two names may be links, so that a command cannot swap in one that leads out of its workspace. */
function realPathOf(home: string, path: string): string {
  const names = path.split('/');
  return join(realpathSync(join(home, ...names.slice(0, 2))), ...names.slice(2));
}
