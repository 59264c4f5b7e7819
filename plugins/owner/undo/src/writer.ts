// Puts one version of one file in place. It destroys no bytes that are not stored, and each action is atomic or
// noted beforehand, so the process may die anywhere.
import {
  chmodSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  ftruncateSync,
  futimesSync,
  lchownSync,
  linkSync,
  openSync,
  renameSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf } from '@claw/core/lib';
import {
  type BytePath,
  openParentFolder,
  openWithoutLinks,
  type PathInFolder,
  statsAt,
  type SystemPath,
  toSystemPath,
} from '@claw/core/lib/system';
import { ENTER, READ, setMode } from './unlocker.ts';
import { OVERWRITING } from './plan.ts';
import type { UndoStorage } from './storage.ts';
import { UNFINISHED_NAME } from './scan.ts';
import { isLarge, type FileVersion } from './versions.ts';

export class FileWriter {
  readonly #storage: UndoStorage;

  constructor(storage: UndoStorage) {
    this.#storage = storage;
  }

  async remove(path: BytePath, now: FileVersion): Promise<void> {
    const { contents, inventory, unlocker } = this.#storage;
    using place = unlocker.enter(path);
    const needsCopy = isLarge(now) && !contents.has(now.content) && !inventory.findLinkTo(now, path);
    if (needsCopy && tryOnOneVolume(() => renameSync(place.path, contents.largePath(now.content)))) return;
    if (needsCopy) {
      if (now.size > contents.room()) throw new Error('there is no room for a copy of it');
      using opened = inventory.open(path);
      await contents.copyLarge(now.content, opened);
    }
    this.#saveIfSmall(path, now);
    unlinkSync(place.path);
  }

  /** `now` is no folder and no large file. */
  async write(path: BytePath, now: FileVersion | undefined, to: FileVersion): Promise<void> {
    using place = this.#storage.unlocker.enter(path);
    if (now) this.#saveIfSmall(path, now);
    if (now?.kind === 'file' && this.#isSharedWithOutside(path, now, to)) return this.#overwrite(path, to);

    const unfinished = place.sibling(UNFINISHED_NAME);
    rmSync(unfinished, { force: true });
    try {
      if (to.kind === 'link') {
        symlinkSync(toSystemPath(to.content), unfinished);
        restoreOwner(unfinished, to);
      } else if (!this.#linkToTwin(path, to, unfinished)) {
        if (this.#takeLarge(to, place)) return;
        await this.#copy(to, unfinished);
      }
      renameSync(unfinished, place.path);
    } catch (error) {
      rmSync(unfinished, { force: true });
      throw error;
    }
  }

  #saveIfSmall(path: BytePath, now: FileVersion): void {
    const { contents, database, inventory } = this.#storage;
    if (now.kind !== 'file' || isLarge(now) || contents.has(now.content)) return;
    const { version, bytes } = inventory.read(path, statsAt(path)!, now);
    if (bytes) contents.saveSmall(version.content, bytes);
    database.commit();
  }

  #isSharedWithOutside(path: BytePath, now: FileVersion, to: FileVersion): boolean {
    const isSameFile = !!to.linked && now.identity === to.identity && !isLarge(to);
    return isSameFile && this.#storage.inventory.hasUnseenLinks(now, statsAt(path)!);
  }

  /** The change has reached the file's other hard links, and only a write in place does that too. */
  #overwrite(path: BytePath, to: FileVersion): void {
    const { contents, database } = this.#storage;
    const bytes = contents.readSmall(to.content)!;
    database.setFact(OVERWRITING, path);
    database.commit();
    setMode(path, to.mode | 0o200);
    using file = openWithoutLinks(path, constants.O_WRONLY);
    writeFileSync(file.fd, bytes);
    ftruncateSync(file.fd, bytes.length);
    this.#restoreMetadata(file.fd, to);
    database.setFact(OVERWRITING, '');
  }

  /** A file that had other hard links joins one of them again. */
  #linkToTwin(path: BytePath, to: FileVersion, unfinished: SystemPath): boolean {
    const twin = this.#storage.inventory.findLinkTo(to, path);
    if (!twin) return false;
    using _ = this.#storage.unlocker.unlock(dirname(twin), READ | ENTER);
    using source = openParentFolder(twin);
    return tryOnOneVolume(() => linkSync(source.path, unfinished));
  }

  /** A large file is moved out of the store, and back into it by a redo. */
  #takeLarge(to: FileVersion, place: PathInFolder): boolean {
    const { contents } = this.#storage;
    if (!isLarge(to) || !contents.has(to.content)) return false;
    using stack = new DisposableStack();
    const stored = contents.largePath(to.content);
    chmodSync(stored, 0o600);
    this.#restoreMetadata(stack.adopt(openSync(stored, 'r'), closeSync), to);
    return tryOnOneVolume(() => renameSync(stored, place.path));
  }

  async #copy(to: FileVersion, unfinished: SystemPath): Promise<void> {
    const { contents } = this.#storage;
    const bytes = isLarge(to) ? undefined : contents.readSmall(to.content);
    if (!bytes && !contents.has(to.content)) throw new Error('its copy is gone');
    if (!bytes) await copyFile(contents.largePath(to.content), unfinished, constants.COPYFILE_EXCL);
    using stack = new DisposableStack();
    const flags = bytes ? 'wx' : constants.O_RDONLY | constants.O_NOFOLLOW;
    const fd = stack.adopt(openSync(unfinished, flags, 0o600), closeSync);
    if (bytes) writeFileSync(fd, bytes);
    this.#restoreMetadata(fd, to);
  }

  /** Gives a copy the owner, mode, time and identity of the file that it stands for. */
  #restoreMetadata(fd: number, to: FileVersion): void {
    const { database, inventory } = this.#storage;
    const stats = fstatSync(fd);
    if (stats.uid !== to.user || stats.gid !== to.group) ifPermitted(() => fchownSync(fd, to.user, to.group));
    // A program must not come to run as someone who did not own it.
    const isOwnersAgain = stats.uid === to.user || fstatSync(fd).uid === to.user;
    fchmodSync(fd, isOwnersAgain ? to.mode : to.mode & 0o777);
    futimesSync(fd, new Date(), new Date(to.modifiedAt));
    inventory.addStandIn(stats, to);
    if (to.linked || isLarge(to)) database.commit();
  }
}

/** Gives a folder or a link to the user and the group that had it. */
export function restoreOwner(path: SystemPath, { user, group }: FileVersion): void {
  ifPermitted(() => lchownSync(path, user, group));
}

/** Returns false if the two paths of the operation are on different volumes. */
export function tryOnOneVolume(operation: () => void): boolean {
  try {
    operation();
    return true;
  } catch (error) {
    if (codeOf(error) === 'EXDEV') return false;
    throw error;
  }
}

function ifPermitted(operation: () => void): void {
  try {
    operation();
  } catch (error) {
    if (!['EPERM', 'EINVAL', 'ENOTSUP'].includes(codeOf(error) ?? '')) throw error;
  }
}
