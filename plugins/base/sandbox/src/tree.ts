import { setImmediate } from 'node:timers/promises';
import { type Area, canWrite, rootsOf } from './area.ts';
import { entriesOf, statsOf, unlock } from './disk.ts';
import { isLandmark } from './self-running.ts';

/** Below this, the paths of a repository's files would be too long to open. */
const MAX_PATH_BYTES = process.platform === 'linux' ? 3500 : 700;
/** Some file systems keep times this coarsely, so a second change may leave a folder's time as it was. */
const SETTLED_MS = 2500;
const FOLDERS_BETWEEN_PAUSES = 500;
const MAX_REMEMBERED = 200_000;

interface Listing {
  /** No program can set this time back. */
  changed: number;
  inode: number;
  folders: string[];
  landmarks: string[];
}

export interface Survey {
  /** Each folder that has any, with the names in it that may run by themselves. */
  landmarks: Map<string, string[]>;
  tooDeep: string[];
}

/** Walks all that commands can write. A folder that has not changed is not read again. */
export class Tree {
  readonly #listings = new Map<string, Listing>();

  /** Folders that were closed to their owner are open until `opened` is disposed of. */
  async survey(areas: Area[], opened: DisposableStack): Promise<Survey> {
    if (this.#listings.size > MAX_REMEMBERED) this.#listings.clear();
    const survey: Survey = { landmarks: new Map(), tooDeep: [] };
    const borders = new Set(areas.flatMap(({ places }) => Object.keys(places)));
    const waiting = rootsOf(areas);
    for (let count = 1, folder = waiting.pop(); folder; count++, folder = waiting.pop()) {
      if (count % FOLDERS_BETWEEN_PAUSES === 0) await setImmediate();
      const listing = this.#list(folder, opened);
      if (listing?.landmarks.length) survey.landmarks.set(folder, listing.landmarks);
      for (const path of listing?.folders ?? []) {
        if (path.length > MAX_PATH_BYTES) survey.tooDeep.push(path);
        else if (!borders.has(path) || canWrite(areas, path)) waiting.push(path);
      }
    }
    return survey;
  }

  #list(folder: string, opened: DisposableStack): Listing | undefined {
    const stats = statsOf(folder);
    if (!stats?.isDirectory()) return undefined;
    if ((stats.mode & 0o500) !== 0o500) opened.use(unlock(folder));
    const known = this.#listings.get(folder);
    if (known?.changed === stats.ctimeMs && known.inode === stats.ino) return known;

    const settled = Date.now() - stats.ctimeMs > SETTLED_MS;
    const listing: Listing = { changed: stats.ctimeMs, inode: stats.ino, folders: [], landmarks: [] };
    for (const entry of entriesOf(folder)) {
      if (entry.isDirectory()) listing.folders.push(`${folder === '/' ? '' : folder}/${entry.name}`);
      if (isLandmark(entry.name)) listing.landmarks.push(entry.name);
    }
    if (settled) this.#listings.set(folder, listing);
    return listing;
  }
}
