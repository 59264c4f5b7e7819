import { setImmediate } from 'node:timers/promises';
import { type WritableArea, canWrite, findWritableRoots } from './writable-area.ts';
import { tryListFolder, tryStats, unlockFolder } from './files.ts';
import { isAutorunName } from './autorun.ts';

/** Below this, the paths of a repository's files would be too long to open. */
const MAX_PATH_BYTES = process.platform === 'linux' ? 3500 : 700;
/** Some file systems keep times this coarsely, so a second change may leave a folder's time as it was. */
const SETTLED_MS = 2500;
const FOLDERS_BETWEEN_PAUSES = 500;
const MAX_CACHED_FOLDERS = 200_000;

interface Listing {
  /** No program can set this time back. */
  changed: number;
  inode: number;
  folders: string[];
  autorunNames: string[];
}

export interface FolderScan {
  /** Each folder that has any, with the names in it that may run by themselves. */
  autorunNames: Map<string, string[]>;
  tooDeep: string[];
}

/** Walks all that commands can write. A folder that has not changed is not read again. */
export class FolderIndex {
  readonly #listings = new Map<string, Listing>();

  /** Folders that were closed to their owner are open until `opened` is disposed of. */
  async scan(areas: WritableArea[], opened: DisposableStack): Promise<FolderScan> {
    if (this.#listings.size > MAX_CACHED_FOLDERS) this.#listings.clear();
    const scan: FolderScan = { autorunNames: new Map(), tooDeep: [] };
    const borders = new Set(areas.flatMap(({ places }) => Object.keys(places)));
    const waiting = findWritableRoots(areas);
    for (let count = 1, folder = waiting.pop(); folder; count++, folder = waiting.pop()) {
      if (count % FOLDERS_BETWEEN_PAUSES === 0) await setImmediate();
      const listing = this.#list(folder, opened);
      if (listing?.autorunNames.length) scan.autorunNames.set(folder, listing.autorunNames);
      for (const path of listing?.folders ?? []) {
        if (path.length > MAX_PATH_BYTES) scan.tooDeep.push(path);
        else if (!borders.has(path) || canWrite(areas, path)) waiting.push(path);
      }
    }
    return scan;
  }

  #list(folder: string, opened: DisposableStack): Listing | undefined {
    const stats = tryStats(folder);
    if (!stats?.isDirectory()) return undefined;
    if ((stats.mode & 0o500) !== 0o500) opened.use(unlockFolder(folder));
    const known = this.#listings.get(folder);
    if (known?.changed === stats.ctimeMs && known.inode === stats.ino) return known;

    const settled = Date.now() - stats.ctimeMs > SETTLED_MS;
    const listing: Listing = { changed: stats.ctimeMs, inode: stats.ino, folders: [], autorunNames: [] };
    for (const entry of tryListFolder(folder)) {
      if (entry.isDirectory()) listing.folders.push(`${folder === '/' ? '' : folder}/${entry.name}`);
      if (isAutorunName(entry.name)) listing.autorunNames.push(entry.name);
    }
    if (settled) this.#listings.set(folder, listing);
    return listing;
  }
}
