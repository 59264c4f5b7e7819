import type { Actor, Context } from '@claw/core';
import { expandHome, isDiskFull, messageOf, resolveLinks } from '@claw/core/lib';
import { overlap } from './areas.ts';
import { Consent } from './consent.ts';
import { type Gap, NO_ROOM } from './coverage.ts';
import { type Desk, HEARTBEAT_MS, type Journal } from './journal.ts';
import type manifest from './manifest.ts';
import { toBytePath } from './paths.ts';
import { prepare, type Reach, reachOf } from './preparation.ts';
import { authorOf, type Span } from './spans.ts';

/** How long the look at a slow folder is put off while no command runs there. */
const MAX_UNSEEN_MS = 30_000;
/** A command that outlives its turn by more is taken for a server, beside which the owner is at work. */
const MAX_TRUSTED_BACKGROUND_MS = 60_000;
/** A server that runs for days keeps no large file held, and no timer going. */
const MAX_WATCHED_BACKGROUND_MS = 1_800_000;
const RETRY_MS = 30_000;

/** The actors of undo itself, whose work is no new change. */
export const undoers = new WeakSet<Actor>();

/** Decides when to look at files: before and after whatever may change them. */
export class Recorder {
  readonly #ctx: Context<typeof manifest>;
  readonly #journal: Journal;
  readonly #consent: Consent;
  #timer?: NodeJS.Timeout;
  /** The timer starts no work before this, by `performance.now`. */
  #restsUntil = 0;

  constructor(ctx: Context<typeof manifest>, journal: Journal) {
    this.#ctx = ctx;
    this.#journal = journal;
    this.#consent = new Consent(ctx, journal);
  }

  /** The `ChangeGuard`. */
  async begin(actor: Actor, file?: string): Promise<(() => Promise<void>) | undefined> {
    if (undoers.has(actor)) return undefined;
    const skipped = this.#ctx.config.undoSkip.map((path) => toBytePath(resolveLinks(expandHome(path))));
    const reach = reachOf(actor, file, skipped);
    let { spans, gaps } = await this.#open(actor, reach);
    if (gaps.length > 0) {
      // What the owner changes while they are asked is not the command's work.
      await this.#end(spans);
      await this.#consent.ask(actor, gaps);
      ({ spans } = await this.#open(actor, reach));
    }
    return () => this.#end(spans);
  }

  /** Takes the last look for a turn whose work is done. */
  async conclude(turn: string): Promise<void> {
    const own = (): Span[] => this.#journal.spans.filter((span) => span.turn === turn && !span.leftAt);
    if (own().length === 0) return;
    await this.#quietly(async (desk) => {
      const running = own().filter(({ until }) => until === undefined);
      await this.#journal.settle(desk, own());
      for (const span of running) span.leftAt = this.#journal.now();
    });
  }

  /** Commands end with claw. */
  async stop(): Promise<void> {
    clearInterval(this.#timer);
    const journal = this.#journal;
    if (journal.spans.length === 0) return;
    const running = journal.spans.filter(({ until }) => until === undefined);
    for (const span of running) span.until = journal.now();
    await this.#quietly((desk) => journal.settle(desk));
  }

  async #open(actor: Actor, reach: Reach): Promise<{ spans: Span[]; gaps: Gap[] }> {
    const journal = this.#journal;
    const { frozen } = actor.turn.conversation;
    const parent = frozen && (await this.#ctx.find('history'))?.conversation(frozen.parent);
    const author = authorOf(actor.turn, parent);
    let spans: Span[] = [];
    try {
      return await journal.use(async (desk) => {
        const prepared = await prepare(journal, desk, { actor, author, reach });
        spans = prepared.spans;
        journal.add(desk, spans);
        this.#timer ??= setInterval(() => this.#tick(), HEARTBEAT_MS).unref();
        return prepared;
      });
    } catch (error) {
      if (actor.signal.aborted) {
        await this.#end(spans);
        // A first look that was stopped may have held some files already.
        if (journal.spans.length === 0) await this.#quietly(async () => undefined);
        throw error;
      }
      const reason = isDiskFull(error) ? NO_ROOM : `its copies cannot be saved (${messageOf(error)})`;
      const areas = reach.file ? [reach.file] : reach.folders;
      return { spans, gaps: areas.map(({ root }) => ({ root, reason, passing: true })) };
    }
  }

  async #end(given: Span[]): Promise<void> {
    const journal = this.#journal;
    const spans = given.filter((span) => journal.spans.includes(span) && span.until === undefined);
    if (spans.length === 0) return;
    const now = journal.now();
    for (const span of spans) span.until = now;
    const isAlone = (span: Span): boolean =>
      journal.spans.every(
        ({ area, turn, leftAt }) => turn === span.turn || leftAt || !overlap(area, span.area),
      );
    await this.#quietly(async (desk) => {
      const urgent = spans.filter((span) => !span.slow || span.leftAt || !isAlone(span));
      await journal.settle(desk, urgent);
      for (const { author, leftAt } of spans)
        if (leftAt && now - leftAt < MAX_TRUSTED_BACKGROUND_MS) desk.changes.trustBackground(author.task);
    });
  }

  #tick(): void {
    const journal = this.#journal;
    const { spans } = journal;
    const now = spans.length > 0 ? journal.now() : 0;
    if (performance.now() < this.#restsUntil) return;
    const isIdle = !spans.some((span) => isWatched(span, now));
    const isOverdue =
      spans.some(({ until }) => until !== undefined) &&
      spans.every(({ until = now, leftAt }) => leftAt || Math.abs(now - until) > MAX_UNSEEN_MS);
    if (isIdle) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
    const mustLook = isOverdue || (isIdle && spans.length > 0);
    if (!mustLook && !journal.hasDeletedLargeFile()) return;
    this.#restsUntil = Infinity;
    void this.#quietly((desk) => journal.settle(desk, mustLook ? journal.spans : [])).then(
      (hasWorked) => (this.#restsUntil = hasWorked ? 0 : performance.now() + RETRY_MS),
    );
  }

  /** It never throws: the change has happened, and a later look finds what this one has missed. */
  async #quietly(look: (desk: Desk) => Promise<void>): Promise<boolean> {
    const journal = this.#journal;
    try {
      await journal.use(async (desk) => {
        await desk.holds.rescueDeleted();
        await look(desk);
        const now = journal.spans.length > 0 ? journal.now() : 0;
        if (!journal.spans.some((span) => isWatched(span, now))) await desk.holds.release();
      });
      return true;
    } catch (error) {
      this.#ctx.log.warn(`What changed could not be recorded yet: ${messageOf(error)}`);
      return false;
    }
  }
}

function isWatched({ leftAt, until }: Span, now: number): boolean {
  return !leftAt || until !== undefined || now - leftAt < MAX_WATCHED_BACKGROUND_MS;
}
