import {
  closeSync,
  constants,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  realpathSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { decodeText, openExactly, readBytes, unlessMissing } from '@claw/core/lib';

/** In the agent's workspace. */
export const GOALS_DIR = '.goals';
/** @limit Each file of a goal. */
const MAX_FILE_BYTES = 256 * 1024;

/** A goal's files. Commands can write here, so no link is ever followed. Paths start at the folder. */
export class GoalFolder {
  readonly path: string;
  readonly #workspace: string;
  readonly #place: string;

  constructor(workspace: string, goal: string) {
    this.#workspace = unlessMissing(() => realpathSync.native(workspace)) ?? workspace;
    this.#place = join(GOALS_DIR, goal);
    this.path = join(this.#workspace, this.#place);
  }

  list(folder: string): string[] {
    return unlessMissing(() => readdirSync(this.#unlinked(folder))) ?? [];
  }

  read(file: string): string | undefined {
    const fd = unlessMissing(() => openExactly(this.#unlinked(file)));
    return fd === undefined ? undefined : decodeText(readBytes(fd, MAX_FILE_BYTES, this.#tooLarge(file)));
  }

  /** Replaces the file whole, or not at all. */
  write(file: string, text: string): void {
    if (Buffer.byteLength(text) > MAX_FILE_BYTES) throw new Error(this.#tooLarge(file));
    this.enter(dirname(file), (folder) => {
      const temporary = join(folder, `.${crypto.randomUUID()}.tmp`);
      writeFileSync(temporary, text, { flag: 'wx', flush: true });
      renameSync(temporary, join(folder, basename(file)));
    });
  }

  /** Makes a folder, and gives `work` a path to it. On Linux that path holds even if a link is swapped in. */
  enter<Result>(folder: string, work: (path: string) => Result): Result {
    this.#unlinked(folder);
    const opened: number[] = [];
    let path = this.#workspace;
    try {
      for (const name of join(this.#place, folder).split('/')) {
        path = join(path, name);
        mkdirSync(path, { recursive: true });
        opened.push(openSync(path, constants.O_DIRECTORY | constants.O_NOFOLLOW));
        if (process.platform === 'linux') path = `/proc/self/fd/${opened.at(-1)}`;
      }
      return work(path);
    } finally {
      opened.forEach((fd) => closeSync(fd));
    }
  }

  #unlinked(given: string): string {
    let path = this.#workspace;
    for (const name of join(this.#place, given).split('/')) {
      path = join(path, name);
      if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
        throw new Error(`${path} is a link, and a goal's files may not be links. Remove it.`);
    }
    return path;
  }

  #tooLarge(file: string): string {
    return `${join(this.path, file)} may not be over 256 KiB. Shorten it, or move it aside.`;
  }
}
