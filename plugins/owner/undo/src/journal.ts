import type { Context } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { isDamage } from '@claw/core/lib/database';
import { type Area, overlap } from './areas.ts';
import { type Limits, Roots } from './coverage.ts';
import { Heartbeat } from './heartbeat.ts';
import { Holds } from './holds.ts';
import type manifest from './manifest.ts';
import { toBytePath } from './paths.ts';
import { recordDifference, type Span } from './spans.ts';
import { openStorage, type Storage } from './storage.ts';
import { Survey, type Tally } from './survey.ts';

export const HEARTBEAT_MS = 250;

/** The storage while one piece of work has it to itself. */
export interface Desk extends Storage {
  holds: Holds;
  roots: Roots;
}

/** Knows who may have changed what since it was last looked at, and gives out the storage to one user at a time. */
export class Journal {
  /** They are also stored, for after a crash. */
  spans: Span[] = [];
  readonly limits: Limits;
  readonly #ctx: Context<typeof manifest>;
  #desk?: Desk;
  #heartbeat?: Heartbeat;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(ctx: Context<typeof manifest>) {
    this.#ctx = ctx;
    this.limits = { maxFiles: ctx.config.undoMaxFiles, maxBytes: (ctx.config.undoMiB * 2 ** 20) / 2 };
  }

  /** The time by the clock that stamps files. */
  now(): number {
    return this.#heartbeat?.beat() ?? Date.now();
  }

  use<Result>(work: (desk: Desk) => Result | Promise<Result>): Promise<Result> {
    const result = this.#queue.then(async () => {
      try {
        return await this.#run(work);
      } catch (error) {
        if (!isDamage(error)) throw error;
        this.#ctx.log.warn('The records of undo were damaged, so the earlier changes cannot be undone.');
        this.#desk?.database.remove();
        return this.#run(work);
      }
    });
    this.#queue = result.catch(() => undefined);
    return result;
  }

  /** Once this returns, the spans and the copies made for them survive a loss of power. */
  add(desk: Desk, spans: Span[]): void {
    this.spans = [...this.spans, ...spans];
    this.#save(desk);
    desk.database.flush();
  }

  /** Records what has happened in an area, and forgets the spans that this accounts for. */
  async look(desk: Desk, area: Area, signal?: AbortSignal): Promise<Tally> {
    const suspects = this.spans.filter((span) => overlap(span.area, area));
    const isWhole = (span: Span): boolean =>
      isInside(area.root, span.area.root) &&
      area.excluded.every((place) => !overlap(span.area, { ...area, root: place, excluded: [] }));
    const seen = suspects.filter((span) => span.until !== undefined && isWhole(span));
    const tally = await new Survey(desk, {
      area: {
        ...area,
        guarded: [area, ...suspects.map((span) => span.area)].flatMap(({ guarded }) => guarded),
      },
      now: this.now(),
      room: Math.min(desk.contents.roomForSmall(), this.limits.maxBytes),
      signal,
      onDifference: (difference) => recordDifference(desk.changes, suspects, difference),
    }).run();
    desk.database.commit();
    this.spans = this.spans.filter((span) => !seen.includes(span));
    return tally;
  }

  /** Looks at the areas of these spans. */
  async settle(desk: Desk, spans = this.spans): Promise<void> {
    const seen = new Set<string>();
    for (const span of spans) {
      const key = JSON.stringify([span.area, span.until === undefined]);
      if (this.spans.includes(span) && !seen.has(key)) await this.look(desk, span.area);
      if (span.until === undefined) seen.add(key);
    }
  }

  async close(): Promise<void> {
    await this.#queue;
    this.#close();
  }

  isOpen(): boolean {
    return !!this.#desk;
  }

  /** Whether a reply in this conversation has something to tell. It waits for no other work. */
  mayHaveNews(speaker: string): boolean {
    return !!this.#desk?.changes.untold(speaker).length;
  }

  hasDeletedLargeFile(): boolean {
    return !!this.#desk?.holds.hasDeleted();
  }

  async #run<Result>(work: (desk: Desk) => Result | Promise<Result>): Promise<Result> {
    if (this.#desk && !this.#desk.database.exists()) {
      this.#close();
      // With nothing to compare with, every file would look like their work.
      this.spans = [];
    }
    const desk = this.#desk ?? (await this.#open());
    const result = await desk.database.transaction(async () => {
      const value = await work(desk);
      this.#save(desk);
      return value;
    });
    if (this.spans.length === 0) this.#heartbeat!.stop();
    return result;
  }

  #save({ database }: Desk): void {
    if (JSON.stringify(database.fact('spans') ?? []) !== JSON.stringify(this.spans))
      database.setFact('spans', this.spans);
  }

  async #open(): Promise<Desk> {
    const storage = openStorage(this.#ctx.dataDir('cache'));
    const desk = { ...storage, holds: new Holds(storage), roots: new Roots(storage.database, this.limits) };
    this.#desk = desk;
    this.#heartbeat = new Heartbeat(storage.folder);
    try {
      await desk.database.transaction(() => this.#recover(desk));
      return desk;
    } catch (error) {
      if (!isDamage(error)) this.#close();
      throw error;
    }
  }

  /** Commands die with claw, so whatever changed after its last heartbeat is not their work. */
  async #recover(desk: Desk): Promise<void> {
    const diedAt = (this.#heartbeat!.last() ?? 0) + 2 * HEARTBEAT_MS;
    this.#forgetOtherHome(desk);
    desk.locks.relockAfterCrash();
    const left = desk.database.fact<Span[]>('spans') ?? [];
    this.spans = left.map((span) => ({ ...span, until: span.until ?? Math.max(span.from, diedAt) }));
    // Looking takes the time, which would move the heartbeat.
    this.#save(desk);
    await this.settle(desk);
    await desk.holds.release();
  }

  /** A home that was copied or moved with its cache must not reach into the place that it came from. */
  #forgetOtherHome({ database }: Desk): void {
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
    this.#desk?.holds.abandon();
    this.#desk?.database.close();
    this.#desk = undefined;
  }
}
