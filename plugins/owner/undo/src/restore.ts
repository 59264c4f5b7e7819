import { mkdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, isDiskFull, messageOf } from '@claw/core/lib';
import type { BytePath } from '@claw/core/lib/system';
import { ENTER, setMode } from './unlocker.ts';
import { isMovable, type SkippedPath, toSkippedPath, type UndoStep } from './plan.ts';
import type { UndoStorage } from './storage.ts';
import { UNFINISHED_NAME } from './scan.ts';
import { isLarge, isSame, looksAlike, type FileVersion } from './versions.ts';
import { FileWriter, restoreOwner, tryOnOneVolume } from './writer.ts';

/** `now` is what the step expects there, or nothing. */
type Action = (step: UndoStep, now: FileVersion | undefined) => void | Promise<void>;

/** Takes the steps of a plan. The process may die between any two actions, and a new plan takes up what is left. */
export class Restorer {
  readonly #writer: FileWriter;
  readonly #storage: UndoStorage;
  readonly #steps: UndoStep[];
  readonly #skipped = new Map<BytePath, SkippedPath>();

  constructor(storage: UndoStorage, steps: UndoStep[]) {
    this.#storage = storage;
    this.#steps = steps;
    this.#writer = new FileWriter(storage);
  }

  /** Returns the steps that it could not take. A full disk stops it, by throwing. */
  async run(): Promise<SkippedPath[]> {
    const steps = this.#steps;
    const isFolder = (version?: FileVersion): boolean => version?.kind === 'folder';
    const folders = steps.filter(({ to }) => isFolder(to));
    const leaving = steps.filter(({ from, to }) => from && !isFolder(from) && (!to || isFolder(to)));
    const emptied = steps.filter(({ from, to }) => isFolder(from) && !isFolder(to));
    const sources = new Map(
      leaving.flatMap((step) => (isMovable(step.from) ? [[step.from.content, step]] : [])),
    );

    const isFree = ({ path }: UndoStep, now?: FileVersion): boolean =>
      !now && isFolder(this.#storage.inventory.see(dirname(path)));
    await this.#each(folders, (step, now) => (isFree(step, now) ? this.#makeFolder(step) : undefined));
    await this.#each(
      steps.filter(({ to }) => isMovable(to) && sources.has(to.content)),
      (step, now) => (isFree(step, now) ? this.#move(sources.get(step.to!.content)!, step) : undefined),
    );
    await this.#each(leaving, (step, now) => this.#removeFile(step, now));
    await this.#each(emptied.toReversed(), (step, now) => this.#removeFolder(step, now));
    // A large file that is overwritten may be the one that another path wants.
    await this.#each(
      steps.filter(({ from, to }) => isLarge(from) && to && from!.content !== to.content),
      (step, now) => this.#removeFile(step, now),
    );
    await this.#each(
      steps.filter(({ to }) => to),
      (step, now) => (isFolder(step.to) ? this.#makeFolder(step, now) : this.#write(step, now)),
    );
    await this.#each(folders.toReversed(), (step) => this.#setMode(step));
    return [...this.#skipped.values()];
  }

  /** Looks once more before each action, since the owner may have been at work while they were asked. */
  async #each(steps: UndoStep[], action: Action): Promise<void> {
    const { database, inventory } = this.#storage;
    for (const step of steps) {
      await database.pace();
      if (this.#skipped.has(step.path)) continue;
      try {
        const now = inventory.see(step.path);
        if (isSame(now, step.to)) inventory.set(step.path, now && { ...now, maker: step.to?.maker });
        else if (!now || looksAlike(now, step.from)) await action(step, now);
        else this.#skipped.set(step.path, toSkippedPath(step, 'changed'));
      } catch (error) {
        if (isDiskFull(error) || codeOf(error) === 'ERR_SQLITE_ERROR') throw error;
        const reason = codeOf(error) === 'ENOTEMPTY' ? 'occupied' : 'failed';
        this.#skipped.set(step.path, toSkippedPath(step, reason, codeOf(error) ?? messageOf(error)));
      }
    }
  }

  #makeFolder({ path, to }: UndoStep, now?: FileVersion): void {
    if (now) return;
    using place = this.#storage.unlocker.enter(path);
    using _ = this.#storage.unlocker.promiseMode(path, to!.mode);
    mkdirSync(place.path, { mode: 0o700 });
    restoreOwner(place.path, to!);
    this.#storage.inventory.set(path, to);
  }

  #setMode({ path, to }: UndoStep): void {
    using _ = this.#storage.unlocker.unlock(dirname(path), ENTER);
    setMode(path, to!.mode);
    this.#storage.inventory.set(path, to);
  }

  #move(source: UndoStep, target: UndoStep): void {
    const { inventory } = this.#storage;
    if (!looksAlike(inventory.see(source.path), source.from)) return;
    using from = this.#storage.unlocker.enter(source.path);
    using to = this.#storage.unlocker.enter(target.path);
    if (!tryOnOneVolume(() => renameSync(from.path, to.path))) return;
    setMode(target.path, target.to!.mode);
    inventory.set(source.path, undefined);
    inventory.set(target.path, target.to);
  }

  async #removeFile({ path }: UndoStep, now: FileVersion | undefined): Promise<void> {
    if (!now) return;
    if (now.kind === 'dependencies') throw new Error('it could not be moved back');
    await this.#writer.remove(path, now);
    this.#storage.inventory.set(path, undefined);
  }

  #removeFolder({ path }: UndoStep, now: FileVersion | undefined): void {
    if (!now) return;
    {
      using inside = this.#storage.unlocker.enter(`${path}/${UNFINISHED_NAME}`);
      rmSync(inside.path, { force: true });
    }
    using place = this.#storage.unlocker.enter(path);
    rmdirSync(place.path);
    this.#storage.inventory.set(path, undefined);
  }

  async #write(step: UndoStep, now: FileVersion | undefined): Promise<void> {
    const { path, to } = step;
    if (to!.kind === 'dependencies') throw new Error('it could not be moved back');
    if (isLarge(now)) return this.#setMode(step);
    await this.#writer.write(path, now, to!);
    this.#storage.inventory.set(path, to);
  }
}
