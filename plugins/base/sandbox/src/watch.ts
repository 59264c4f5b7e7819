import { type FSWatcher, watch } from 'node:fs';
import type { Actor, Context, TurnInfo } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { type Area, areaOf, canWrite, lostMounts } from './area.ts';
import { fromBytes, toBytes } from './disk.ts';
import { type Baseline, type Disabled, inspect, type Scope } from './inspection.ts';
import { DoubtedInstructions } from './instructions.ts';
import { Journal } from './journal.ts';
import type manifest from './manifest.ts';
import { noteForModel, noticeForOwner, worthTelling } from './reports.ts';
import { Tree } from './tree.ts';

const PAUSE_MS = 1000;
/** In a large tree the pause is longer, so that looking takes a small share of the time. */
const PAUSE_PER_WORK = 30;
const MAX_WATCHED_REPOSITORIES = 32;
const MAX_PLANTINGS = 2;

export interface Watched {
  actor: Pick<Actor, 'rights' | 'exposed' | 'turn'>;
  /** What the model should hear. */
  notes: Set<string>;
  kill(this: void): void;
}

interface Run extends Watched {
  area: Area;
  disabled: Disabled[];
}

/**
 * Disables what commands leave for the owner's own programs to run. Commands that overlap share one baseline,
 * so that none takes another's work for the owner's.
 */
export class Watch {
  readonly #ctx: Context<typeof manifest>;
  readonly #journal: Journal;
  readonly #tree = new Tree();
  readonly #runs = new Set<Run>();
  readonly #approved = new Set<{ path: string }>();
  readonly #watchers = new Map<string, FSWatcher>();
  #baseline: Baseline = { accepted: {}, copies: {}, instructions: {} };
  #queue: Promise<unknown> = Promise.resolve();
  #timer?: NodeJS.Timeout;
  #due = false;

  constructor(ctx: Context<typeof manifest>, entryPoint: string) {
    this.#ctx = ctx;
    this.#journal = new Journal(ctx.dataDir(), entryPoint);
  }

  /** Call it before a command starts, and its result once that has gone, for the files that were set aside. */
  begin(watched: Watched): Promise<() => Promise<string[]>> {
    return this.#inTurn(async () => {
      await this.#recover();
      const run: Run = { ...watched, area: areaOf(watched.actor), disabled: [] };
      if (this.#runs.size === 0) this.#baseline = { accepted: {}, copies: {}, instructions: {} };
      try {
        await this.#look({ noted: run.area }, () => this.#runs.add(run));
      } catch (error) {
        this.#runs.delete(run);
        throw error;
      }
      return async () => {
        await this.#inTurn(() => this.#look({ ended: true }, () => this.#runs.delete(run)));
        return run.disabled.flatMap(({ path, keptAs, restored }) =>
          keptAs && !restored ? fromBytes(path) : [],
        );
      };
    });
  }

  /** Inspects all that commands have done so far. While any runs, it returns the instructions that it saw. */
  settle(): Promise<Baseline['instructions']> {
    return this.#inTurn(async () => {
      await this.#recover();
      if (this.#runs.size === 0) return {};
      await this.#look();
      return { ...this.#baseline.instructions };
    });
  }

  /** A file tool's change has passed the write rules, so until the result is called, that file is not judged. */
  async allow(path: string): Promise<() => Promise<void>> {
    await this.settle();
    const approval = { path: toBytes(path) };
    this.#approved.add(approval);
    return async () => {
      await this.settle().finally(() => this.#approved.delete(approval));
    };
  }

  async close(): Promise<void> {
    await this.#queue;
    this.#journal.close();
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => undefined);
    return result;
  }

  #recover(): Promise<void> {
    return this.#journal.recover((id, notice) =>
      this.#ctx.use('outbox').notifyOwner(`sandbox:${id}`, notice),
    );
  }

  /** `changeRuns` is called between the inspection and the record of it. */
  async #look(scope: Pick<Scope, 'noted' | 'ended'> = {}, changeRuns?: () => void): Promise<void> {
    const started = performance.now();
    const dataDir = this.#ctx.dataDir();
    const judged = Array.from(this.#runs, ({ area }) => area);
    const releases = judged.map(lostMounts);
    const outcome = await inspect(this.#tree, this.#baseline, {
      ...scope,
      judged,
      approved: () => Array.from(this.#approved, ({ path }) => path),
      standIns: toBytes(dataDir),
    });
    for (const release of releases) release();
    const runs = [...this.#runs];
    changeRuns?.();
    this.#keepLooking(outcome.repositories, performance.now() - started);

    new DoubtedInstructions(dataDir).note(outcome.instructions);
    this.#report(outcome.disabled, runs);
    const areas = Array.from(this.#runs, ({ area }) => area);
    this.#journal.save(areas, this.#baseline);
  }

  #report(disabled: Disabled[], runs: Run[]): void {
    let turn: TurnInfo | undefined;
    for (const run of runs) {
      const own = disabled.filter(({ path }) => canWrite([run.area], path));
      run.disabled.push(...own);
      const told = own.filter(worthTelling);
      if (told.length === 0) continue;
      turn = run.actor.turn;
      run.notes.add(noteForModel(told));
      const times = Map.groupBy(run.disabled, ({ path }) => path);
      if (told.every(({ path }) => times.get(path)!.length <= MAX_PLANTINGS)) continue;
      run.notes.add('It was ended because that kept coming back.');
      run.kill();
    }
    if (!turn) return;
    const [id, outbox] = [`sandbox:${crypto.randomUUID()}`, this.#ctx.use('outbox')];
    const text = this.#ctx.use('host').redact(noticeForOwner(disabled.filter(worthTelling)));
    const to =
      turn.conversation.audience === 'private' && turn.inputs.find(({ attended }) => attended)?.replyTo;
    if (to) outbox.post({ id, to, text, turn: turn.id, expiresAt: Number.MAX_SAFE_INTEGER });
    else outbox.notifyOwner(id, text, turn.id);
  }

  /** An editor runs `git status` all the time, so a change to git's settings does not wait for the next look. */
  #keepLooking(repositories: string[], workMs: number): void {
    clearTimeout(this.#timer);
    const running = this.#runs.size > 0;
    if (running)
      this.#timer = setTimeout(() => this.#lookSoon(), Math.max(PAUSE_MS, workMs * PAUSE_PER_WORK));

    const areas = Array.from(this.#runs, ({ area }) => area);
    const wanted = repositories
      .filter((git) => canWrite(areas, git))
      .toSorted((a, b) => a.length - b.length)
      .slice(0, MAX_WATCHED_REPOSITORIES);
    for (const [git, watcher] of this.#watchers) {
      if (!wanted.includes(git) && this.#watchers.delete(git)) watcher.close();
    }
    for (const git of wanted.filter((each) => !this.#watchers.has(each))) {
      try {
        const watcher = watch(fromBytes(git), { persistent: false }, (_event, name) => {
          if (/^(config(\.worktree)?|commondir)$/i.test(name ?? '')) this.#lookSoon();
        });
        this.#watchers.set(
          git,
          watcher.on('error', () => this.#lookSoon()),
        );
      } catch {
        // The system has no more watches to give, and the timer remains.
      }
    }
  }

  #lookSoon(): void {
    if (this.#due) return;
    this.#due = true;
    this.#inTurn(async () => {
      this.#due = false;
      if (this.#runs.size > 0) await this.#look();
    }).catch((error: unknown) => this.#ctx.log.warn(messageOf(error)));
  }
}
