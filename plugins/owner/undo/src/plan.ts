// What an undo or a redo would do to the files as they are now. It changes none of them.
import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '@claw/core/lib';
import { type BytePath, toSystemPath } from '@claw/core/lib/system';
import type { Change, ChangedPath } from './changes.ts';
import { ENTER, READ } from './unlocker.ts';
import type { UndoStorage } from './storage.ts';
import { timestampLagMs, UNFINISHED_NAME } from './scan.ts';
import { bornAt, isLarge, isSame, looksAlike, type FileVersion } from './versions.ts';

/** A file's times are rounded when they are stored. */
const ROUNDING_MS = 1;

export type Direction = 'undo' | 'redo';

/** The fact that names the file which is being written in place. */
export const OVERWRITING = 'overwriting';

export interface UndoStep {
  path: BytePath;
  from?: FileVersion;
  to?: FileVersion;
  /** It is as it should be already. */
  isDone: boolean;
  /** What the write rules want the owner to be asked. */
  question?: string;
}

export type SkipReason =
  | 'changed'
  | 'doubtful'
  | 'occupied'
  | 'only copy'
  | 'dependencies'
  | 'no dependencies'
  | 'no copy'
  | 'refused'
  | 'failed';

/** A path that stays as it is. */
export interface SkippedPath {
  path: BytePath;
  reason: SkipReason;
  isFolder: boolean;
  detail?: string;
}

export interface UndoPlan {
  change: Change;
  direction: Direction;
  /** It takes back what may be someone else's work. */
  takesDoubtful: boolean;
  /** Each folder comes before what is in it. */
  steps: UndoStep[];
  skipped: SkippedPath[];
}

/** Returns what to ask the owner about a step, and throws to refuse it. */
export type StepReviewer = (step: UndoStep) => Promise<string | undefined>;

export function toSkippedPath(
  { path, from, to }: UndoStep,
  reason: SkipReason,
  detail?: string,
): SkippedPath {
  const isFolder = [from, to].some(
    (version) => version?.kind === 'folder' || version?.kind === 'dependencies',
  );
  return { path, reason, isFolder, detail };
}

/** Large files and dependency folders have no copy as a rule, but one that was moved can be moved back. */
export function isMovable(version: FileVersion | undefined): version is FileVersion {
  return isLarge(version) || version?.kind === 'dependencies';
}

export class UndoPlanner {
  readonly #storage: UndoStorage;
  readonly #steps = new Map<BytePath, UndoStep>();
  readonly #skipped: SkippedPath[] = [];

  constructor(storage: UndoStorage) {
    this.#storage = storage;
  }

  async plan(change: Change, direction: Direction, review: StepReviewer): Promise<UndoPlan> {
    const entries = await this.#storage.changes.entries(change.id);
    const isOnlyDoubtful = entries.every(({ doubt, alike }) => doubt || alike);
    const takesDoubtful = direction === 'undo' && (change.state === 'undone' || isOnlyDoubtful);
    const isResumed = change.state === 'undoing' || change.state === 'redoing';
    const linked = new Set(
      entries.flatMap(({ before, after }) =>
        [before, after].flatMap((each) => (each?.linked ? each.identity : [])),
      ),
    );
    const marked = (version?: FileVersion): FileVersion | undefined =>
      version && linked.has(version.identity) ? { ...version, linked: true } : version;

    for (const entry of entries) {
      await this.#storage.database.pace();
      const [before, after] = [marked(entry.before), marked(entry.after)];
      if (isSame(before, after)) continue;
      const [from, to] = direction === 'undo' ? [after, before] : [before, after];
      // Bringing back a deleted file loses nobody's work.
      const isDoubtful = direction === 'undo' && !!entry.doubt && !!after && !takesDoubtful;
      await this.#consider({ path: entry.path, from, to, isDone: false }, { isDoubtful, isResumed }, review);
    }
    await this.#dropWhatHasNoCopy();
    if (direction === 'undo') await this.#keepOnlyCopies(change, entries);
    await this.#fitFolders();
    return { change, direction, takesDoubtful, steps: [...this.#steps.values()], skipped: this.#skipped };
  }

  async #consider(
    step: UndoStep,
    { isDoubtful, isResumed }: Record<'isDoubtful' | 'isResumed', boolean>,
    review: StepReviewer,
  ): Promise<void> {
    let now: FileVersion | undefined;
    try {
      now = this.#storage.inventory.see(step.path);
    } catch (error) {
      return this.#skip(step, 'failed', error);
    }
    if (isSame(now, step.to)) return void this.#steps.set(step.path, { ...step, isDone: true });
    const isHalfDone = isResumed && (!now || this.#storage.database.fact(OVERWRITING) === step.path);
    if (!looksAlike(now, step.from) && !isHalfDone) return this.#skip(step, 'changed');
    if (isDoubtful) return this.#skip(step, 'doubtful');
    try {
      this.#steps.set(step.path, { ...step, from: now, question: await review(step) });
    } catch (error) {
      this.#skip(step, 'refused', error);
    }
  }

  async #dropWhatHasNoCopy(): Promise<void> {
    const { contents, database, inventory } = this.#storage;
    const open = this.#pendingSteps();
    const present = new Set(open.flatMap(({ from }) => (isMovable(from) ? from.content : [])));
    const wanted = new Set(open.flatMap(({ to }) => (isMovable(to) ? to.content : [])));
    for (const step of open) {
      await database.pace();
      const { from, to } = step;
      if (to?.kind === 'dependencies' && !present.has(to.content)) this.#skip(step, 'no dependencies');
      else if (from?.kind === 'dependencies' && !wanted.has(from.content)) this.#skip(step, 'dependencies');
      else if (to?.kind === 'special') this.#skip(step, 'no copy');
      else if (to?.kind === 'file' && !present.has(to.content) && !contents.has(to.content)) {
        if (!inventory.findLinkTo(to, step.path)) this.#skip(step, 'no copy');
      }
    }
  }

  /** A new file may be all that is left of one of the owner's, and must not end up only among undo's copies. */
  async #keepOnlyCopies({ author }: Change, entries: ChangedPath[]): Promise<void> {
    const lost = new Set(this.#skipped.flatMap(({ path, reason }) => (reason === 'no copy' ? path : [])));
    const isAnyLost = entries.some(
      ({ path, before, after }) => lost.has(path) && before?.kind === 'file' && !after,
    );
    const accountedFor = new Set(
      entries.flatMap(({ before }) => (before ? [before.identity, before.content] : [])),
    );
    for (const step of this.#pendingSteps()) {
      await this.#storage.database.pace();
      const { from, to } = step;
      if ((from?.kind !== 'file' && from?.kind !== 'link') || to?.kind === from.kind) continue;
      if (accountedFor.has(from.content)) continue;
      // A move between two of the sandbox's folders makes a new file, but keeps its time.
      const madeAt = Math.min(
        bornAt(from) || Infinity,
        author.unprotected.length > 0 ? from.modifiedAt : Infinity,
      );
      // A rounded time looks coarse one time in ten, and a doubt here would remove the file.
      const lag = madeAt % 1000 === 0 ? timestampLagMs(madeAt) : 0;
      const isFromOutside =
        madeAt + ROUNDING_MS < author.began - lag && !from.linked && !accountedFor.has(from.identity);
      if (isAnyLost || isFromOutside) this.#skip(step, 'only copy');
    }
  }

  /** A folder goes only if all in it does, and a file comes back only into a folder. */
  async #fitFolders(): Promise<void> {
    const { database, inventory } = this.#storage;
    for (const step of this.#pendingSteps().toReversed()) {
      await database.pace();
      if (step.from?.kind === 'folder' && step.to?.kind !== 'folder' && !this.#willBeEmpty(step.path))
        this.#skip(step, 'occupied');
    }
    for (const step of this.#pendingSteps()) {
      await database.pace();
      if (!step.to || step.from) continue;
      const parent = dirname(step.path);
      const { kind } = (this.#steps.has(parent) ? this.#steps.get(parent)!.to : inventory.see(parent)) ?? {};
      if (kind !== 'folder' && kind !== 'dependencies') this.#skip(step, 'changed');
    }
    // What cannot be moved back must stay where it is.
    const wanted = new Set([...this.#steps.values()].flatMap(({ to }) => to?.content ?? []));
    for (const step of this.#pendingSteps())
      if (step.from?.kind === 'dependencies' && !wanted.has(step.from.content))
        this.#skip(step, 'dependencies');
  }

  #willBeEmpty(folder: BytePath): boolean {
    using _ = this.#storage.unlocker.unlock(folder, READ | ENTER);
    return readdirSync(toSystemPath(folder), 'latin1').every((name) => {
      const step = this.#steps.get(`${folder}/${name}`);
      return name === UNFINISHED_NAME || (step && !step.to);
    });
  }

  #pendingSteps(): UndoStep[] {
    return [...this.#steps.values()].filter(({ isDone }) => !isDone);
  }

  #skip(step: UndoStep, reason: SkipReason, error?: unknown): void {
    this.#steps.delete(step.path);
    this.#skipped.push(toSkippedPath(step, reason, error === undefined ? undefined : messageOf(error)));
  }
}
