import { mkdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, isDiskFull, messageOf } from '@claw/core/lib';
import { ENTER, setMode } from './locks.ts';
import type { BytePath } from './paths.ts';
import { isMovable, type Miss, missOf, type Step } from './plan.ts';
import type { Storage } from './storage.ts';
import { UNFINISHED_NAME } from './survey.ts';
import { isLarge, isSame, looksAlike, type Version } from './versions.ts';
import { FileWriter, giveBack, onOneVolume } from './writer.ts';

/** `now` is what the step expects there, or nothing. */
type Action = (step: Step, now: Version | undefined) => void | Promise<void>;

/** Takes the steps of a plan. The process may die between any two actions, and a new plan takes up what is left. */
export class Restorer {
  readonly #writer: FileWriter;
  readonly #storage: Storage;
  readonly #steps: Step[];
  readonly #misses = new Map<BytePath, Miss>();

  constructor(storage: Storage, steps: Step[]) {
    this.#storage = storage;
    this.#steps = steps;
    this.#writer = new FileWriter(storage);
  }

  /** Returns the steps that it could not take. A full disk stops it, by throwing. */
  async run(): Promise<Miss[]> {
    const steps = this.#steps;
    const isFolder = (version?: Version): boolean => version?.kind === 'folder';
    const folders = steps.filter(({ to }) => isFolder(to));
    const leaving = steps.filter(({ from, to }) => from && !isFolder(from) && (!to || isFolder(to)));
    const emptied = steps.filter(({ from, to }) => isFolder(from) && !isFolder(to));
    const sources = new Map(
      leaving.flatMap((step) => (isMovable(step.from) ? [[step.from.content, step]] : [])),
    );

    const isFree = ({ path }: Step, now?: Version): boolean =>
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
    return [...this.#misses.values()];
  }

  /** Looks once more before each action, since the owner may have been at work while they were asked. */
  async #each(steps: Step[], action: Action): Promise<void> {
    const { database, inventory } = this.#storage;
    for (const step of steps) {
      await database.pace();
      if (this.#misses.has(step.path)) continue;
      try {
        const now = inventory.see(step.path);
        if (isSame(now, step.to)) inventory.set(step.path, now && { ...now, maker: step.to?.maker });
        else if (!now || looksAlike(now, step.from)) await action(step, now);
        else this.#misses.set(step.path, missOf(step, 'changed'));
      } catch (error) {
        if (isDiskFull(error) || codeOf(error) === 'ERR_SQLITE_ERROR') throw error;
        const reason = codeOf(error) === 'ENOTEMPTY' ? 'occupied' : 'failed';
        this.#misses.set(step.path, missOf(step, reason, codeOf(error) ?? messageOf(error)));
      }
    }
  }

  #makeFolder({ path, to }: Step, now?: Version): void {
    if (now) return;
    using place = this.#storage.locks.enter(path);
    using _ = this.#storage.locks.promiseMode(path, to!.mode);
    mkdirSync(place.path, { mode: 0o700 });
    giveBack(place.path, to!);
    this.#storage.inventory.set(path, to);
  }

  #setMode({ path, to }: Step): void {
    using _ = this.#storage.locks.unlock(dirname(path), ENTER);
    setMode(path, to!.mode);
    this.#storage.inventory.set(path, to);
  }

  #move(source: Step, target: Step): void {
    const { inventory } = this.#storage;
    if (!looksAlike(inventory.see(source.path), source.from)) return;
    using from = this.#storage.locks.enter(source.path);
    using to = this.#storage.locks.enter(target.path);
    if (!onOneVolume(() => renameSync(from.path, to.path))) return;
    setMode(target.path, target.to!.mode);
    inventory.set(source.path, undefined);
    inventory.set(target.path, target.to);
  }

  async #removeFile({ path }: Step, now: Version | undefined): Promise<void> {
    if (!now) return;
    if (now.kind === 'dependencies') throw new Error('it could not be moved back');
    await this.#writer.remove(path, now);
    this.#storage.inventory.set(path, undefined);
  }

  #removeFolder({ path }: Step, now: Version | undefined): void {
    if (!now) return;
    {
      using inside = this.#storage.locks.enter(`${path}/${UNFINISHED_NAME}`);
      rmSync(inside.path, { force: true });
    }
    using place = this.#storage.locks.enter(path);
    rmdirSync(place.path);
    this.#storage.inventory.set(path, undefined);
  }

  async #write(step: Step, now: Version | undefined): Promise<void> {
    const { path, to } = step;
    if (to!.kind === 'dependencies') throw new Error('it could not be moved back');
    if (isLarge(now)) return this.#setMode(step);
    await this.#writer.write(path, now, to!);
    this.#storage.inventory.set(path, to);
  }
}
