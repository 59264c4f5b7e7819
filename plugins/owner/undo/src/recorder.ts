import type { Actor, Context } from '@claw/core';
import { expandHome, isDiskFull, messageOf, resolveLinks } from '@claw/core/lib';
import { toBytePath } from '@claw/core/lib/system';
import { areasOverlap } from './areas.ts';
import { UnprotectedConsent } from './consent.ts';
import { type ProtectionGap, NO_ROOM } from './coverage.ts';
import { type OpenStorage, CLOCK_TICK_MS, type ChangeTracker } from './tracker.ts';
import type manifest from './manifest.ts';
import { prepareForChanges, type WriteScope, findWriteScope } from './preparation.ts';
import { identifyAuthor, type WritePeriod } from './write-periods.ts';

/** How long the look at a slow folder is put off while no command runs there. */
const MAX_UNSEEN_MS = 30_000;
/** A command that outlives its turn by more is taken for a server, beside which the owner is at work. */
const MAX_TRUSTED_BACKGROUND_MS = 60_000;
/** A server that runs for days keeps no large file held, and no timer going. */
const MAX_WATCHED_BACKGROUND_MS = 1_800_000;
const RETRY_MS = 30_000;

/** The actors of undo itself, whose work is no new change. */
export const undoActors = new WeakSet<Actor>();

/** Decides when to look at files: before and after whatever may change them. */
export class ChangeRecorder {
  readonly #ctx: Context<typeof manifest>;
  readonly #tracker: ChangeTracker;
  readonly #consent: UnprotectedConsent;
  #timer?: NodeJS.Timeout;
  /** The timer starts no work before this, by `performance.now`. */
  #pausedUntil = 0;

  constructor(ctx: Context<typeof manifest>, tracker: ChangeTracker) {
    this.#ctx = ctx;
    this.#tracker = tracker;
    this.#consent = new UnprotectedConsent(ctx, tracker);
  }

  /** The `ChangeGuard`. */
  async begin(actor: Actor, file?: string): Promise<(() => Promise<void>) | undefined> {
    if (undoActors.has(actor)) return undefined;
    const skipped = this.#ctx.config.undoSkip.map((path) => toBytePath(resolveLinks(expandHome(path))));
    const reach = findWriteScope(actor, file, skipped);
    let { periods, gaps } = await this.#open(actor, reach);
    if (gaps.length > 0) {
      // What the owner changes while they are asked is not the command's work.
      await this.#end(periods);
      await this.#consent.ask(actor, gaps);
      ({ periods } = await this.#open(actor, reach));
    }
    return () => this.#end(periods);
  }

  /** Takes the last look for a turn whose work is done. */
  async conclude(turn: string): Promise<void> {
    const own = (): WritePeriod[] =>
      this.#tracker.periods.filter((period) => period.turn === turn && !period.leftAt);
    if (own().length === 0) return;
    await this.#recordSafely(async (storage) => {
      const running = own().filter(({ until }) => until === undefined);
      await this.#tracker.settle(storage, own());
      for (const period of running) period.leftAt = this.#tracker.now();
    });
  }

  /** Commands end with claw. */
  async stop(): Promise<void> {
    clearInterval(this.#timer);
    const tracker = this.#tracker;
    if (tracker.periods.length === 0) return;
    const running = tracker.periods.filter(({ until }) => until === undefined);
    for (const period of running) period.until = tracker.now();
    await this.#recordSafely((storage) => tracker.settle(storage));
  }

  async #open(actor: Actor, reach: WriteScope): Promise<{ periods: WritePeriod[]; gaps: ProtectionGap[] }> {
    const tracker = this.#tracker;
    const { conversation } = actor.turn;
    const parent = conversation.profile && this.#ctx.use('history').conversation(conversation.parent);
    const author = identifyAuthor(actor.turn, parent);
    let periods: WritePeriod[] = [];
    try {
      return await tracker.use(async (storage) => {
        const prepared = await prepareForChanges(tracker, storage, { actor, author, reach });
        periods = prepared.periods;
        tracker.add(storage, periods);
        this.#timer ??= setInterval(() => this.#tick(), CLOCK_TICK_MS).unref();
        return prepared;
      });
    } catch (error) {
      if (actor.signal.aborted) {
        await this.#end(periods);
        // A first look that was stopped may have held some files already.
        if (tracker.periods.length === 0) await this.#recordSafely(async () => undefined);
        throw error;
      }
      const reason = isDiskFull(error) ? NO_ROOM : `its copies cannot be saved (${messageOf(error)})`;
      const areas = reach.file ? [reach.file] : reach.folders;
      return { periods, gaps: areas.map(({ root }) => ({ root, reason, passing: true })) };
    }
  }

  async #end(given: WritePeriod[]): Promise<void> {
    const tracker = this.#tracker;
    const periods = given.filter((period) => tracker.periods.includes(period) && period.until === undefined);
    if (periods.length === 0) return;
    const now = tracker.now();
    for (const period of periods) period.until = now;
    const isAlone = (period: WritePeriod): boolean =>
      tracker.periods.every(
        ({ area, turn, leftAt }) => turn === period.turn || leftAt || !areasOverlap(area, period.area),
      );
    await this.#recordSafely(async (storage) => {
      const urgent = periods.filter((period) => !period.slow || period.leftAt || !isAlone(period));
      await tracker.settle(storage, urgent);
      for (const { author, leftAt } of periods)
        if (leftAt && now - leftAt < MAX_TRUSTED_BACKGROUND_MS) storage.changes.trustBackground(author.task);
    });
  }

  #tick(): void {
    const tracker = this.#tracker;
    const { periods } = tracker;
    const now = periods.length > 0 ? tracker.now() : 0;
    if (performance.now() < this.#pausedUntil) return;
    const isIdle = !periods.some((period) => isWatched(period, now));
    const isOverdue =
      periods.some(({ until }) => until !== undefined) &&
      periods.every(({ until = now, leftAt }) => leftAt || Math.abs(now - until) > MAX_UNSEEN_MS);
    if (isIdle) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
    const mustLook = isOverdue || (isIdle && periods.length > 0);
    if (!mustLook && !tracker.hasDeletedLargeFile()) return;
    this.#pausedUntil = Infinity;
    void this.#recordSafely((storage) => tracker.settle(storage, mustLook ? tracker.periods : [])).then(
      (hasWorked) => (this.#pausedUntil = hasWorked ? 0 : performance.now() + RETRY_MS),
    );
  }

  /** It never throws: the change has happened, and a later look finds what this one has missed. */
  async #recordSafely(look: (storage: OpenStorage) => Promise<void>): Promise<boolean> {
    const tracker = this.#tracker;
    try {
      await tracker.use(async (storage) => {
        await storage.largeFiles.rescueDeleted();
        await look(storage);
        const now = tracker.periods.length > 0 ? tracker.now() : 0;
        if (!tracker.periods.some((period) => isWatched(period, now))) await storage.largeFiles.release();
      });
      return true;
    } catch (error) {
      this.#ctx.log.warn(`What changed could not be recorded yet: ${messageOf(error)}`);
      return false;
    }
  }
}

function isWatched({ leftAt, until }: WritePeriod, now: number): boolean {
  return !leftAt || until !== undefined || now - leftAt < MAX_WATCHED_BACKGROUND_MS;
}
