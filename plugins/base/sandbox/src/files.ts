// Reaches files that a running command may be changing, so that no link which it swaps in leads claw elsewhere.
// A name need not be UTF-8, so paths and texts here are strings of bytes: see `toBytePath`.
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Opens a name without opening what it names. Node has no constant for it. */
export const O_PATH = 0o10_000_000;
export const DISABLED_SUFFIX = '.disabled-by-claw';
const MAX_TEXT_BYTES = 1024 * 1024;
const MAX_LINKS = 40;
const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, O_DIRECTORY } = fs.constants;

/** A file as it can be put back. */
export type FileCopy = { target: string } | { text: string; mode: number; names: number };

export function toBytePath(text: string): string {
  return Buffer.from(text).toString('latin1');
}

export function fromBytePath(bytes: string): string {
  return asBuffer(bytes).toString();
}

function asBuffer(bytes: string): Buffer {
  return Buffer.from(bytes, 'latin1');
}

function orNothing<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

export function tryStats(path: string): fs.Stats | undefined {
  return orNothing(() => fs.lstatSync(asBuffer(path), { throwIfNoEntry: false }));
}

export function tryListFolder(folder: string): fs.Dirent[] {
  return orNothing(() => fs.readdirSync(asBuffer(folder), { withFileTypes: true, encoding: 'latin1' })) ?? [];
}

/**
 * Where `way` leads from a real folder, whether or not that exists. Nothing, if that would depend on who asks.
 * `mayFollow` sees each link, and returns false when it has taken that away.
 */
export function resolvePath(
  folder: string,
  way: string,
  mayFollow: (link: string, target: string) => boolean = () => true,
): string | undefined {
  let [at, links] = [way.startsWith('/') ? '/' : folder, 0];
  const names = way.split('/');
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    const path = join(at, name);
    if (path === '/proc' || links > MAX_LINKS) return undefined;
    const target = tryStats(path)?.isSymbolicLink() && tryReadLink(path);
    if (target) links++;
    if (!target) at = path;
    else if (!mayFollow(path, target)) names.unshift(name);
    else {
      names.unshift(...target.split('/'));
      if (target.startsWith('/')) at = '/';
    }
  }
  return at;
}

/**
 * The same, where the way goes straight there: it never backs out of a folder that it has entered, and every link
 * on it `isSteady`. Any other way could be made to lead elsewhere, by a change that no inspection sees.
 */
export function resolveStraightPath(
  folder: string,
  way: string,
  isSteady: (link: string) => boolean,
): string | undefined {
  const doublesBack = (path: string): boolean => /(^|\/)(?!\.\.?\/)[^/]+\/(.*\/)?\.\.(\/|$)/s.test(path);
  let straight = !doublesBack(way);
  const end = resolvePath(folder, way, (link, target) => {
    straight &&= isSteady(link) && !doublesBack(target);
    return true;
  });
  return straight ? end : undefined;
}

function tryReadLink(link: string): string | undefined {
  return orNothing(() => fs.readlinkSync(asBuffer(link), 'latin1'));
}

/**
 * The text of a regular file at a real path, or its `first` bytes. Nothing, if it is anything else, too large
 * or unreadable.
 */
export function tryReadText(path: string, first?: number): string | undefined {
  return orNothing(() => {
    using folder = hold(dirname(path));
    const fd = fs.openSync(folder.at(basename(path)), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const stats = fs.fstatSync(fd);
      const bytes = Buffer.alloc(Math.min(stats.size, first ?? MAX_TEXT_BYTES));
      if (!stats.isFile() || (!first && stats.size > bytes.length)) return undefined;
      return bytes.toString('latin1', 0, fs.readSync(fd, bytes));
    } finally {
      fs.closeSync(fd);
    }
  });
}

/** Renames whatever is at a path, so that nothing runs it, and returns where it now is. */
export function setAside(path: string): string {
  using folder = hold(dirname(path));
  using _ = folder.unlock();
  const usual = basename(path).slice(0, 200) + DISABLED_SUFFIX;
  const name = tryStats(join(dirname(path), usual)) ? `${usual}-${crypto.randomUUID().slice(0, 8)}` : usual;
  fs.renameSync(folder.at(basename(path)), folder.at(name));
  return join(dirname(path), name);
}

/** Moves a folder into another, and returns where it now is. */
export function moveFolderUp(path: string, into: string): string {
  using from = hold(dirname(path));
  using to = hold(into);
  using _ = from.unlock();
  const name = `too-deep-${crypto.randomUUID().slice(0, 8)}`;
  fs.renameSync(from.at(basename(path)), to.at(name));
  return join(into, name);
}

/** Puts a new file or link at a path, in one step. Returns false if the text there is no longer `over`. */
export function replaceAtomically(path: string, copy: FileCopy, over?: string): boolean {
  using folder = hold(dirname(path));
  using _ = folder.unlock();
  const temporary = folder.at(crypto.randomUUID() + DISABLED_SUFFIX);
  try {
    if ('target' in copy) fs.symlinkSync(asBuffer(copy.target), temporary);
    else fs.writeFileSync(temporary, asBuffer(copy.text), { flag: 'wx', mode: copy.mode, flush: true });
    if (over !== undefined && tryReadText(path) !== over) return false;
    fs.renameSync(temporary, folder.at(basename(path)));
    return true;
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** Gives a folder's owner back the rights that a command took away, until the result is disposed of. */
export function unlockFolder(path: string): Disposable | undefined {
  return orNothing(() => {
    using stack = new DisposableStack();
    stack.use(stack.use(hold(path)).unlock());
    return stack.move();
  });
}

interface HeldFolder extends Disposable {
  at(name: string): Buffer;
  unlock(): Disposable | undefined;
}

/** On Linux, names in it are reached through a descriptor. Elsewhere, the way to it is only checked first. */
function hold(path: string): HeldFolder {
  const fd = process.platform === 'linux' ? fs.openSync(asBuffer(path), O_PATH | O_DIRECTORY) : undefined;
  const way = fd === undefined ? path : `/proc/self/fd/${fd}`;
  const close = (): void => {
    if (fd !== undefined) fs.closeSync(fd);
  };
  if ((fd === undefined ? resolvePath('/', path) : tryReadLink(way)) !== path) {
    close();
    throw new Error(`${fromBytePath(path)} moved while it was opened.`);
  }
  return {
    at: (name) => asBuffer(`${way}/${name}`),
    unlock() {
      const { mode } = fs.statSync(asBuffer(way));
      if ((mode & 0o700) === 0o700) return undefined;
      fs.chmodSync(asBuffer(way), mode | 0o700);
      return { [Symbol.dispose]: () => orNothing(() => fs.chmodSync(asBuffer(way), mode)) };
    },
    [Symbol.dispose]: close,
  };
}
