// Every action here is one atomic step of the file system, and none destroys bytes that are not stored. So the
// process may die anywhere, and a new plan takes up what is left.
import {
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  futimesSync,
  lchownSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf, isDiskFull, messageOf } from '@claw/core/lib';
import { ENTER, READ, setMode, WRITE } from './locks.ts';
import {
  type BytePath,
  openPlace,
  type Place,
  statsAt,
  type SystemPath,
  toBytePath,
  toSystemPath,
} from './paths.ts';
import { isMovable, type Miss, missOf, type Step } from './plan.ts';
import type { Storage } from './storage.ts';
import { UNFINISHED_NAME } from './survey.ts';
import { isLarge, isSame, looksAlike, type Version } from './versions.ts';

/** `now` is what the step expects there, or nothing. */
type Action = (step: Step, now: Version | undefined) => void | Promise<void>;

export class Restorer {
  readonly #storage: Storage;
  readonly #steps: Step[];
  readonly #misses = new Map<BytePath, Miss>();

  constructor(storage: Storage, steps: Step[]) {
    this.#storage = storage;
    this.#steps = steps;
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
    using place = this.#enter(path);
    using _ = this.#storage.locks.promiseMode(path, to!.mode);
    mkdirSync(place.path, { mode: 0o700 });
    if (isRoot()) lchownSync(place.path, to!.user, to!.group);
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
    using from = this.#enter(source.path);
    using to = this.#enter(target.path);
    if (!renameOnOneVolume(from.path, to.path)) return;
    setMode(target.path, target.to!.mode);
    inventory.set(source.path, undefined);
    inventory.set(target.path, target.to);
  }

  async #removeFile({ path }: Step, now: Version | undefined): Promise<void> {
    if (!now) return;
    if (now.kind === 'dependencies') throw new Error('it could not be moved back');
    using place = this.#enter(path);
    if (await this.#store(path, place, now)) unlinkSync(place.path);
    this.#storage.inventory.set(path, undefined);
  }

  #removeFolder({ path }: Step, now: Version | undefined): void {
    if (!now) return;
    {
      using inside = this.#enter(`${path}/${UNFINISHED_NAME}`);
      rmSync(inside.path, { force: true });
    }
    using place = this.#enter(path);
    rmdirSync(place.path);
    this.#storage.inventory.set(path, undefined);
  }

  /** Sees to it that a file's bytes are stored. Returns false if the file was moved there. */
  async #store(path: BytePath, place: Place, now: Version): Promise<boolean> {
    const { contents, database, inventory } = this.#storage;
    if (now.kind !== 'file' || contents.has(now.content)) return true;
    if (!isLarge(now)) {
      const { version, bytes } = inventory.read(path, statsAt(path)!, now);
      if (bytes) contents.saveSmall(version.content, bytes);
      database.commit();
      return true;
    }
    if (inventory.findLinkTo(now, path)) return true;
    if (renameOnOneVolume(place.path, contents.largePath(now.content))) return false;
    if (now.size > contents.room()) throw new Error('there is no room for a copy of it');
    using opened = inventory.open(path);
    await contents.copyLarge(now.content, opened);
    return true;
  }

  async #write(step: Step, now: Version | undefined): Promise<void> {
    const { path } = step;
    const to = step.to!;
    if (to.kind === 'dependencies') throw new Error('it could not be moved back');
    if (isLarge(now)) return this.#setMode(step);
    using place = this.#enter(path);
    if (now) await this.#store(path, place, now);
    const unfinished = place.sibling(UNFINISHED_NAME);
    rmSync(unfinished, { force: true });
    try {
      if (to.kind === 'link') symlinkSync(toSystemPath(to.content), unfinished);
      else if (!this.#linkToTwin(path, to, unfinished) && !this.#takeLarge(to, place))
        await this.#copy(to, unfinished);
      if (lstatSync(unfinished, { throwIfNoEntry: false })) renameSync(unfinished, place.path);
    } finally {
      rmSync(unfinished, { force: true });
    }
    this.#storage.inventory.set(path, to);
  }

  /** A file that had other hard links joins one of them again. */
  #linkToTwin(path: BytePath, to: Version, unfinished: SystemPath): boolean {
    const twin = this.#storage.inventory.findLinkTo(to, path);
    if (!twin) return false;
    using _ = this.#storage.locks.unlock(dirname(twin), READ | ENTER);
    using source = openPlace(twin);
    return onOneVolume(() => linkSync(source.path, unfinished));
  }

  /** Moves a large file out of the store, where it could not stay the same beside a link to it. */
  #takeLarge(to: Version, place: Place): boolean {
    const { contents } = this.#storage;
    if (!isLarge(to) || !contents.has(to.content)) return false;
    using stack = new DisposableStack();
    const stored = contents.largePath(to.content);
    setMode(toBytePath(stored), 0o600);
    this.#dress(stack.adopt(openSync(stored, 'r'), closeSync), to);
    return renameOnOneVolume(stored, place.path);
  }

  async #copy(to: Version, unfinished: SystemPath): Promise<void> {
    const { contents } = this.#storage;
    if (!contents.has(to.content)) throw new Error('its copy is gone');
    if (isLarge(to)) await copyFile(contents.largePath(to.content), unfinished, constants.COPYFILE_EXCL);
    using stack = new DisposableStack();
    const flags = isLarge(to) ? constants.O_RDONLY | constants.O_NOFOLLOW : 'wx';
    const fd = stack.adopt(openSync(unfinished, flags, 0o600), closeSync);
    if (!isLarge(to)) writeFileSync(fd, contents.readSmall(to.content)!);
    this.#dress(fd, to);
  }

  /** Gives a copy the owner, mode, time and identity of the file that it stands for. */
  #dress(fd: number, to: Version): void {
    const { database, inventory } = this.#storage;
    if (isRoot() || (fstatSync(fd).gid !== to.group && process.getgroups!().includes(to.group)))
      fchownSync(fd, isRoot() ? to.user : -1, to.group);
    fchmodSync(fd, to.mode);
    futimesSync(fd, new Date(), new Date(to.modifiedAt));
    inventory.addStandIn(fstatSync(fd), to);
    if (to.linked || isLarge(to)) database.commit();
  }

  /** Opens the folder of a path for changes, even if it is read-only. */
  #enter(path: BytePath): Place {
    using stack = new DisposableStack();
    stack.use(this.#storage.locks.unlock(dirname(path), READ | WRITE | ENTER));
    const place = stack.use(openPlace(path));
    const held = stack.move();
    return { ...place, [Symbol.dispose]: () => held.dispose() };
  }
}

function isRoot(): boolean {
  return process.getuid!() === 0;
}

function renameOnOneVolume(from: SystemPath, to: SystemPath): boolean {
  return onOneVolume(() => renameSync(from, to));
}

function onOneVolume(operation: () => void): boolean {
  try {
    operation();
    return true;
  } catch (error) {
    if (codeOf(error) === 'EXDEV') return false;
    throw error;
  }
}
