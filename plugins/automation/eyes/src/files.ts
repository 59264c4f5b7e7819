import { hash } from 'node:crypto';
import {
  closeSync,
  type Dirent,
  fstatSync,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
} from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTick, setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { codeOf, openExactly, unlessMissing } from '@claw/core/lib';
import picomatch from 'picomatch';
import type { FolderSettings, Reach, LookResult, WatchEvent } from './types.ts';

/** @limit The files that one watch of a folder follows. */
const MAX_FILES = 10_000;
/** @limit The files and folders under a watched folder, followed or not. */
const MAX_ENTRIES = 100_000;
/** A larger file counts as modified whenever it is written. */
const MAX_HASHED_BYTES = 10 * 1024 * 1024;
/** Files that are being written get this long to come to rest, this many times. */
const SETTLE_MS = 250;
const SETTLE_TRIES = 8;

/** `stamp` changes whenever the content may have, and `digest` only when it has. */
type Entry = [name: string, stamp: string, digest: string];

type Listing = Map<string, { stamp: string; bytes: number }>;

/** Compares contents. Links are neither followed nor reported, and a rename is a deletion and a creation. */
export async function lookAtFiles(
  folder: FolderSettings,
  { hidden }: Reach,
  known?: Entry[],
): Promise<LookResult<Entry[]>> {
  const before = new Map(known?.map((entry) => [entry[0], entry]));
  let listing = walk(folder, hidden);
  const unchanged = [...listing].every(([name, { stamp }]) => before.get(name)?.[1] === stamp);
  if (known && unchanged && listing.size === before.size) return { state: known, events: [] };

  for (
    let tries = 0, earlier;
    known && tries < SETTLE_TRIES && !isDeepStrictEqual(earlier, listing);
    tries++
  ) {
    await sleep(SETTLE_MS);
    [earlier, listing] = [listing, walk(folder, hidden)];
  }

  const state: Entry[] = [];
  const events: WatchEvent[] = [];
  for (const [name, { stamp, bytes }] of listing) {
    const path = join(folder.root, name);
    const [, oldStamp, oldDigest = ''] = before.get(name) ?? [];
    const digest = stamp === oldStamp ? oldDigest : ((await hashFile(path, stamp)) ?? oldDigest);
    state.push([name, stamp, digest]);
    if (digest !== oldDigest)
      events.push({ type: oldDigest ? 'file.modified' : 'file.created', path, bytes });
  }
  for (const [name, , digest] of before.values()) {
    if (digest && !listing.has(name)) events.push({ type: 'file.deleted', path: join(folder.root, name) });
  }
  return { state, events: known ? events : [] };
}

function walk({ root, include, exclude }: FolderSettings, hidden: string[]): Listing {
  // A disk that is not mounted must not look as if every file had been deleted.
  if (unlessMissing(() => realpathSync.native(root)) !== root)
    throw new Error(`${root} is gone, or is now a link.`);
  const [included, excluded] = [picomatch(include, { dot: true }), picomatch(exclude, { dot: true })];
  const deepest = Math.max(
    ...include.map((glob) => (glob.includes('**') ? Infinity : glob.split('/').length)),
  );
  const listing: Listing = new Map();
  const folders = [{ folder: '', depth: 1 }];
  let entries = 0;
  for (const { folder, depth } of folders) {
    for (const entry of listEntries(join(root, folder))) {
      const name = join(folder, entry.name);
      const path = join(root, name);
      if (hidden.includes(path) || excluded(name)) continue;
      if (entry.isDirectory() && depth < deepest) folders.push({ folder: name, depth: depth + 1 });
      const stats = entry.isFile() && included(name) && lstatSync(path, { throwIfNoEntry: false });
      if (stats)
        listing.set(name, { stamp: `${stats.ino} ${stats.size} ${stats.ctimeMs}`, bytes: stats.size });
      if (listing.size > MAX_FILES || ++entries > MAX_ENTRIES)
        throw new Error(`${root} holds too many files to watch. Narrow it with "include" or "exclude".`);
    }
  }
  return listing;
}

function listEntries(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EACCES'].includes(codeOf(error)!)) return [];
    throw error;
  }
}

/** Nothing for a file that cannot be opened at that very path, as when a link was swapped in during the walk. */
async function hashFile(path: string, stamp: string): Promise<string | undefined> {
  await nextTick();
  let fd: number | undefined;
  try {
    fd = openExactly(path);
    return fstatSync(fd).size > MAX_HASHED_BYTES ? stamp : hash('sha256', readFileSync(fd), 'base64');
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
