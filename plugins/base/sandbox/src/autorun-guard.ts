import { type FSWatcher, watch } from 'node:fs';
import type { Actor, Context, TurnInfo } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { fromBytePath, toBytePath } from '@claw/core/lib/system';
import { type WritableArea, findWritableArea, canWrite, findLostMounts } from './writable-area.ts';
import { type AutorunBaseline, type DisabledFile, scanForAutorun, type ScanScope } from './autorun-scan.ts';
import { UnapprovedInstructions } from './instructions.ts';
import { CrashRecord } from './crash-record.ts';
import type manifest from './manifest.ts';
import { describeForModel, describeForOwner, isWorthReporting } from './reports.ts';
import { FolderIndex } from './folder-index.ts';

const PAUSE_MS = 1000;
/** In a large tree the pause is longer, so that looking takes a small share of the time. */
const PAUSE_PER_WORK = 30;
const MAX_WATCHED_REPOSITORIES = 32;
const MAX_TIMES_DISABLED = 2;

export interface GuardedCommand {
  actor: Pick<Actor, 'rights' | 'exposed' | 'turn'>;
  /** What the model should hear. */
  notes: Set<string>;
  kill(this: void): void;
}

interface GuardedRun extends GuardedCommand {
  area: WritableArea;
  disabled: DisabledFile[];
}

/**
 * Disables what commands leave for the owner's own programs to run. Commands that overlap share one baseline,
 * so that none takes another's work for the owner's.
 */
export class AutorunGuard {
  readonly #ctx: Context<typeof manifest>;
  readonly #crashRecord: CrashRecord;
  readonly #tree = new FolderIndex();
  readonly #runs = new Set<GuardedRun>();
  readonly #approved = new Set<{ path: string }>();
  readonly #watchers = new Map<string, FSWatcher>();
  #baseline: AutorunBaseline = { accepted: {}, copies: {}, instructions: {} };
  #queue: Promise<unknown> = Promise.resolve();
  #timer?: NodeJS.Timeout;
  #due = false;

  constructor(ctx: Context<typeof manifest>, entryPoint: string) {
    this.#ctx = ctx;
    this.#crashRecord = new CrashRecord(ctx.dataDir(), entryPoint);
  }

  /** Call it before a command starts, and its result once that has gone, for the files that were set aside. */
  begin(watched: GuardedCommand): Promise<() => Promise<string[]>> {
    return this.#enqueue(async () => {
      await this.#recover();
      const run: GuardedRun = { ...watched, area: findWritableArea(watched.actor), disabled: [] };
      if (this.#runs.size === 0) this.#baseline = { accepted: {}, copies: {}, instructions: {} };
      try {
        await this.#scan({ noted: run.area }, () => this.#runs.add(run));
      } catch (error) {
        this.#runs.delete(run);
        throw error;
      }
      return async () => {
        await this.#enqueue(() => this.#scan({ ended: true }, () => this.#runs.delete(run)));
        return run.disabled.flatMap(({ path, keptAs, restored }) =>
          keptAs && !restored ? fromBytePath(path) : [],
        );
      };
    });
  }

  /** Inspects all that commands have done so far. While any runs, it returns the instructions that it saw. */
  scanNow(): Promise<AutorunBaseline['instructions']> {
    return this.#enqueue(async () => {
      await this.#recover();
      if (this.#runs.size === 0) return {};
      await this.#scan();
      return { ...this.#baseline.instructions };
    });
  }

  /** A file tool's change has passed the write rules, so until the result is called, that file is not judged. */
  async allow(path: string): Promise<() => Promise<void>> {
    await this.scanNow();
    const approval = { path: toBytePath(path) };
    this.#approved.add(approval);
    return async () => {
      await this.scanNow().finally(() => this.#approved.delete(approval));
    };
  }

  async close(): Promise<void> {
    await this.#queue;
    this.#crashRecord.close();
  }

  #enqueue<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => undefined);
    return result;
  }

  #recover(): Promise<void> {
    return this.#crashRecord.recover((id, notice) =>
      this.#ctx.use('outbox').notifyOwner(`sandbox:${id}`, notice),
    );
  }

  /** `changeRuns` is called between the inspection and the record of it. */
  async #scan(scope: Pick<ScanScope, 'noted' | 'ended'> = {}, changeRuns?: () => void): Promise<void> {
    const started = performance.now();
    const dataDir = this.#ctx.dataDir();
    const judged = Array.from(this.#runs, ({ area }) => area);
    const releases = judged.map(findLostMounts);
    const outcome = await scanForAutorun(this.#tree, this.#baseline, {
      ...scope,
      judged,
      approved: () => Array.from(this.#approved, ({ path }) => path),
      standIns: toBytePath(dataDir),
    });
    for (const release of releases) release();
    const runs = [...this.#runs];
    changeRuns?.();
    this.#keepScanning(outcome.repositories, performance.now() - started);

    new UnapprovedInstructions(dataDir).note(outcome.instructions);
    this.#report(outcome.disabled, runs);
    const areas = Array.from(this.#runs, ({ area }) => area);
    this.#crashRecord.save(areas, this.#baseline);
  }

  #report(disabled: DisabledFile[], runs: GuardedRun[]): void {
    let turn: TurnInfo | undefined;
    for (const run of runs) {
      const own = disabled.filter(({ path }) => canWrite([run.area], path));
      run.disabled.push(...own);
      const told = own.filter(isWorthReporting);
      if (told.length === 0) continue;
      turn = run.actor.turn;
      run.notes.add(describeForModel(told));
      const times = Map.groupBy(run.disabled, ({ path }) => path);
      if (told.every(({ path }) => times.get(path)!.length <= MAX_TIMES_DISABLED)) continue;
      run.notes.add('It was ended because that kept coming back.');
      run.kill();
    }
    if (!turn) return;
    const [id, outbox] = [`sandbox:${crypto.randomUUID()}`, this.#ctx.use('outbox')];
    const text = this.#ctx.use('host').redact(describeForOwner(disabled.filter(isWorthReporting)));
    const to =
      turn.conversation.audience === 'private' && turn.inputs.find(({ attended }) => attended)?.replyTo;
    if (to) outbox.post({ id, to, text, turn: turn.id, expiresAt: Number.MAX_SAFE_INTEGER });
    else outbox.notifyOwner(id, text, turn.id);
  }

  /** An editor runs `git status` all the time, so a change to git's settings does not wait for the next look. */
  #keepScanning(repositories: string[], workMs: number): void {
    clearTimeout(this.#timer);
    const running = this.#runs.size > 0;
    if (running)
      this.#timer = setTimeout(() => this.#scanSoon(), Math.max(PAUSE_MS, workMs * PAUSE_PER_WORK));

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
        const watcher = watch(fromBytePath(git), { persistent: false }, (_event, name) => {
          if (/^(config(\.worktree)?|commondir)$/i.test(name ?? '')) this.#scanSoon();
        });
        this.#watchers.set(
          git,
          watcher.on('error', () => this.#scanSoon()),
        );
      } catch {
        // The system has no more watches to give, and the timer remains.
      }
    }
  }

  #scanSoon(): void {
    if (this.#due) return;
    this.#due = true;
    this.#enqueue(async () => {
      this.#due = false;
      if (this.#runs.size > 0) await this.#scan();
    }).catch((error: unknown) => this.#ctx.log.warn(messageOf(error)));
  }
}
