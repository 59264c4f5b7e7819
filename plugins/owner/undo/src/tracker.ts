import type { Context } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { isDamage } from '@claw/core/lib/database';
import { toBytePath } from '@claw/core/lib/system';
import { type WritableArea, areasOverlap } from './areas.ts';
import { type FolderLimits, ProtectedFolders } from './coverage.ts';
import { FileClock } from './file-clock.ts';
import { LargeFileKeeper } from './large-files.ts';
import type manifest from './manifest.ts';
import { recordDifference, type WritePeriod } from './write-periods.ts';
import { openStorage, type UndoStorage } from './storage.ts';
import { AreaScan, type ScanTotals } from './scan.ts';

export const CLOCK_TICK_MS = 250;

/** The storage while one piece of work has it to itself. */
export interface OpenStorage extends UndoStorage {
  largeFiles: LargeFileKeeper;
  roots: ProtectedFolders;
}

/** Knows who may have changed what since it was last looked at, and gives out the storage to one user at a time. */
export class ChangeTracker {
  /** They are also stored, for after a crash. */
  periods: WritePeriod[] = [];
  readonly limits: FolderLimits;
  readonly #ctx: Context<typeof manifest>;
  #storage?: OpenStorage;
  #clock?: FileClock;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(ctx: Context<typeof manifest>) {
    this.#ctx = ctx;
    this.limits = { maxFiles: ctx.config.undoMaxFiles, maxBytes: (ctx.config.undoMiB * 2 ** 20) / 2 };
  }

  /** The time by the clock that stamps files. */
  now(): number {
    return this.#clock?.tick() ?? Date.now();
  }

  use<Result>(work: (storage: OpenStorage) => Result | Promise<Result>): Promise<Result> {
    const result = this.#queue.then(async () => {
      try {
        return await this.#run(work);
      } catch (error) {
        if (!isDamage(error)) throw error;
        this.#ctx.log.warn('The records of undo were damaged, so the earlier changes cannot be undone.');
        this.#storage?.database.remove();
        return this.#run(work);
      }
    });
    this.#queue = result.catch(() => undefined);
    return result;
  }

  /** Once this returns, the periods and the copies made for them survive a loss of power. */
  add(storage: OpenStorage, periods: WritePeriod[]): void {
    this.periods = [...this.periods, ...periods];
    this.#save(storage);
    storage.database.flush();
  }

  /** Records what has happened in an area, and forgets the periods that this accounts for. */
  async look(storage: OpenStorage, area: WritableArea, signal?: AbortSignal): Promise<ScanTotals> {
    const suspects = this.periods.filter((period) => areasOverlap(period.area, area));
    const isWhole = (period: WritePeriod): boolean =>
      isInside(area.root, period.area.root) &&
      area.excluded.every((place) => !areasOverlap(period.area, { ...area, root: place, excluded: [] }));
    const seen = suspects.filter((period) => period.until !== undefined && isWhole(period));
    const totals = await new AreaScan(storage, {
      area: {
        ...area,
        guarded: [area, ...suspects.map((period) => period.area)].flatMap(({ guarded }) => guarded),
      },
      now: this.now(),
      room: Math.min(storage.contents.roomForSmall(), this.limits.maxBytes),
      signal,
      onDifference: (difference) => recordDifference(storage.changes, suspects, difference),
    }).run();
    storage.database.commit();
    this.periods = this.periods.filter((period) => !seen.includes(period));
    return totals;
  }

  /** Looks at the areas of these periods. */
  async settle(storage: OpenStorage, periods = this.periods): Promise<void> {
    const seen = new Set<string>();
    for (const period of periods) {
      const key = JSON.stringify([period.area, period.until === undefined]);
      if (this.periods.includes(period) && !seen.has(key)) await this.look(storage, period.area);
      if (period.until === undefined) seen.add(key);
    }
  }

  async close(): Promise<void> {
    await this.#queue;
    this.#close();
  }

  isOpen(): boolean {
    return !!this.#storage;
  }

  /** Whether a reply in this conversation has something to tell. It waits for no other work. */
  mayHaveNews(speaker: string): boolean {
    return !!this.#storage?.changes.untold(speaker).length;
  }

  hasDeletedLargeFile(): boolean {
    return !!this.#storage?.largeFiles.hasDeleted();
  }

  async #run<Result>(work: (storage: OpenStorage) => Result | Promise<Result>): Promise<Result> {
    if (this.#storage && !this.#storage.database.exists()) {
      this.#close();
      // With nothing to compare with, every file would look like their work.
      this.periods = [];
    }
    const storage = this.#storage ?? (await this.#open());
    const result = await storage.database.transaction(async () => {
      const value = await work(storage);
      this.#save(storage);
      return value;
    });
    if (this.periods.length === 0) this.#clock!.stop();
    return result;
  }

  #save({ database }: OpenStorage): void {
    if (JSON.stringify(database.fact('spans') ?? []) !== JSON.stringify(this.periods))
      database.setFact('spans', this.periods);
  }

  async #open(): Promise<OpenStorage> {
    const base = openStorage(this.#ctx.dataDir('cache'));
    const storage = {
      ...base,
      largeFiles: new LargeFileKeeper(base),
      roots: new ProtectedFolders(base.database, this.limits),
    };
    this.#storage = storage;
    this.#clock = new FileClock(storage.folder);
    try {
      await storage.database.transaction(() => this.#recover(storage));
      return storage;
    } catch (error) {
      if (!isDamage(error)) this.#close();
      throw error;
    }
  }

  /** Commands die with claw, so whatever changed after its clock's last tick is not their work. */
  async #recover(storage: OpenStorage): Promise<void> {
    const diedAt = (this.#clock!.last() ?? 0) + 2 * CLOCK_TICK_MS;
    this.#forgetOtherHome(storage);
    storage.unlocker.relockAfterCrash();
    const left = storage.database.fact<WritePeriod[]>('spans') ?? [];
    this.periods = left.map((period) => ({
      ...period,
      until: period.until ?? Math.max(period.from, diedAt),
    }));
    // Looking takes the time, which would move the clock.
    this.#save(storage);
    await this.settle(storage);
    await storage.largeFiles.release();
  }

  /** A home that was copied or moved with its cache must not reach into the place that it came from. */
  #forgetOtherHome({ database }: OpenStorage): void {
    const home = toBytePath(this.#ctx.use('host').home);
    const earlier = database.fact<string>('home');
    if (earlier === home) return;
    database.setFact('home', home);
    if (earlier === undefined) return;
    database.run('DELETE FROM entries WHERE instr(path, ?) = 1', `${earlier}/`);
    database.run('DELETE FROM unlocked');
    database.setFact('spans', []);
  }

  #close(): void {
    this.#storage?.largeFiles.abandon();
    this.#storage?.database.close();
    this.#storage = undefined;
  }
}
