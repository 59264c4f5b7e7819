import { readdirSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { type BytePath, exactStatsAt, isGone, statsAt, toSystemPath } from '@claw/core/lib/system';
import type { WritableArea } from './areas.ts';
import { computeStamp, UNSETTLED } from './inventory.ts';
import { ENTER, READ } from './unlocker.ts';
import type { UndoStorage } from './storage.ts';
import { isSame, MAX_SMALL_BYTES, type FileVersion } from './versions.ts';

/** What undo writes before it renames that into place. */
export const UNFINISHED_NAME = '.claw-undo.tmp';

export interface Difference {
  path: BytePath;
  before?: FileVersion;
  after?: FileVersion;
  /** When it happened. Nothing tells when a file was deleted. */
  at?: number;
}

export interface LargeFile {
  path: BytePath;
  stats: Stats;
}

export interface ScanTotals {
  files: number;
  smallBytes: number;
  large: LargeFile[];
  /** Some small files could not be copied, for lack of room. */
  incomplete: boolean;
}

export interface ScanOptions {
  area: WritableArea;
  /** The time by the clock that stamps files. */
  now: number;
  /** The most bytes to copy. */
  room: number;
  signal?: AbortSignal;
  /** Returns the conversation that made the difference, if an agent did. */
  onDifference(this: void, difference: Difference): string | undefined;
}

/** The most by which a file's times may lag behind the clock. Some file systems keep only whole seconds. */
export function timestampLagMs(time: number): number {
  return time % 10 === 0 ? 2000 : 0;
}

/** One walk over an area, which brings the inventory up to date and copies each small file that is new to it. */
export class AreaScan {
  readonly #storage: UndoStorage;
  readonly #options: ScanOptions;
  readonly #excluded: Set<BytePath>;
  readonly #guarded: Set<BytePath>;
  readonly #totals: ScanTotals = { files: 0, smallBytes: 0, large: [], incomplete: false };
  #room: number;

  constructor(storage: UndoStorage, options: ScanOptions) {
    this.#storage = storage;
    this.#options = options;
    this.#excluded = new Set(options.area.excluded);
    this.#guarded = new Set(options.area.guarded);
    this.#room = options.room;
  }

  async run(): Promise<ScanTotals> {
    const { root } = this.#options.area;
    using _ = this.#storage.unlocker.unlock(dirname(root), ENTER);
    await this.#visit(root, this.#storage.inventory.get(root)?.stamp, exactStatsAt);
    return this.#totals;
  }

  /** Returns nothing to wait for where a file is as it was, which is nearly always. */
  #visit(path: BytePath, knownStamp: string | undefined, look = statsAt): Promise<void> | undefined {
    if (this.#excluded.size > 0 && this.#excluded.has(path)) return undefined;
    let stats: Stats | undefined;
    try {
      stats = look(path);
      if (stats && this.#guarded.size > 0 && this.#guarded.has(path) && isPlaceholder(path, stats))
        stats = undefined;
    } catch (error) {
      return ignoreUnreadable(error);
    }
    if (!stats) return this.#forget(path);

    const isFile = stats.isFile();
    this.#totals.files++;
    if (isFile && stats.size > MAX_SMALL_BYTES) this.#totals.large.push({ path, stats });
    else if (isFile) this.#totals.smallBytes += stats.size;
    const isAsItWas = computeStamp(stats) === knownStamp;
    if (!isFile && stats.isDirectory()) return this.#visitFolder(path, stats, isAsItWas);
    return isAsItWas ? undefined : this.#update(path, stats);
  }

  async #visitFolder(path: BytePath, stats: Stats, isAsItWas: boolean): Promise<void> {
    if (!isAsItWas) await this.#update(path, stats);
    const isRoot = path === this.#options.area.root;
    if (isRoot || this.#storage.inventory.kindAt(path) === 'folder') await this.#walk(path, stats);
  }

  async #walk(folder: BytePath, { mode }: Stats): Promise<void> {
    const { inventory, unlocker } = this.#storage;
    using _ = (mode & 0o500) === 0o500 ? undefined : unlocker.unlock(folder, READ | ENTER);
    let names: string[];
    try {
      names = readdirSync(toSystemPath(folder), 'latin1');
    } catch (error) {
      return ignoreUnreadable(error);
    }
    const known = inventory.stampsIn(folder);
    for (const name of names) {
      const work = name === UNFINISHED_NAME ? undefined : this.#visit(`${folder}/${name}`, known.get(name));
      if (work) await work;
      if (this.#totals.files % 32 === 0) await this.#pace();
      known.delete(name);
    }
    for (const name of known.keys()) await this.#forget(`${folder}/${name}`);
  }

  async #update(path: BytePath, stats: Stats): Promise<void> {
    const { inventory } = this.#storage;
    const before = inventory.get(path)?.version;
    let after: FileVersion;
    let bytes: Buffer | undefined;
    try {
      ({ version: after, bytes } = inventory.read(path, stats, before));
    } catch (error) {
      return ignoreUnreadable(error);
    }
    if (before?.kind === 'folder' && after.kind !== 'folder') await this.#forgetInside(path);

    const isCopied = !bytes || this.#copy(after.content, bytes);
    // A folder's own time moves whenever anyone adds to it.
    const at = stats.isDirectory() && !before ? stats.birthtimeMs : stats.ctimeMs;
    const isReplacedByEqual = !!bytes && isSame(before, after) && before!.identity !== after.identity;
    const isChanged = isReplacedByEqual || !isSame(before, after);
    const maker = isChanged ? this.#options.onDifference({ path, before, after, at }) : before?.maker;
    if (isReplacedByEqual) {
      // No undo takes this back, so an earlier change must still find its file here.
      inventory.addStandIn(stats, before!);
      after = { ...after, identity: before!.identity };
    }
    const isRacy = Math.abs(this.#options.now - stats.ctimeMs) <= timestampLagMs(stats.ctimeMs) + 20;
    inventory.set(path, { ...after, maker }, isCopied && !isRacy ? computeStamp(stats) : UNSETTLED);
    await this.#pace();
  }

  #copy(key: string, bytes: Buffer): boolean {
    const { contents } = this.#storage;
    if (contents.has(key)) return true;
    if (bytes.length > this.#room) {
      this.#totals.incomplete = true;
      return false;
    }
    this.#room -= bytes.length;
    contents.saveSmall(key, bytes);
    return true;
  }

  async #forget(path: BytePath): Promise<void> {
    const { inventory } = this.#storage;
    const before = inventory.get(path)?.version;
    if (!before || this.#excluded.has(path)) return;
    if (before.kind === 'folder') await this.#forgetInside(path);
    this.#options.onDifference({ path, before });
    inventory.set(path, undefined);
    await this.#pace();
  }

  async #forgetInside(folder: BytePath): Promise<void> {
    for (const name of this.#storage.inventory.stampsIn(folder).keys())
      await this.#forget(`${folder}/${name}`);
  }

  #pace(): Promise<void> {
    this.#options.signal?.throwIfAborted();
    return this.#storage.database.pace();
  }
}

function isPlaceholder(path: BytePath, stats: Stats): boolean {
  const mode = stats.mode & 0o777;
  if (stats.isFile()) return mode === 0o600 && stats.size === 0;
  return stats.isDirectory() && mode === 0o700 && readdirSync(toSystemPath(path)).length === 0;
}

/** What cannot be read now is taken to be as it was. A fault of the database is no such case. */
function ignoreUnreadable(error: unknown): undefined {
  if (!isGone(error) && !(error as NodeJS.ErrnoException).syscall) throw error;
}
