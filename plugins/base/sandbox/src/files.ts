// What the autorun scan does to files. No link that a running command swaps in leads it elsewhere, and a file
// that cannot be read counts as missing. Paths and texts here are strings of bytes: see `BytePath`.
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { openParentFolder, type PathInFolder, statsAt, toSystemPath } from '@claw/core/lib/system';

export const DISABLED_SUFFIX = '.disabled-by-claw';
const MAX_TEXT_BYTES = 1024 * 1024;
const MAX_LINKS = 40;
const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;

/** A file as it can be put back. */
export type FileCopy = { target: string } | { text: string; mode: number; names: number };

function orNothing<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

export function tryStats(path: string): fs.Stats | undefined {
  return orNothing(() => statsAt(path));
}

export function tryListFolder(folder: string): fs.Dirent[] {
  return (
    orNothing(() => fs.readdirSync(toSystemPath(folder), { withFileTypes: true, encoding: 'latin1' })) ?? []
  );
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
  return orNothing(() => fs.readlinkSync(toSystemPath(link), 'latin1'));
}

/**
 * The text of a regular file at a real path, or its `first` bytes. Nothing, if it is anything else, too large
 * or unreadable.
 */
export function tryReadText(path: string, first?: number): string | undefined {
  return orNothing(() => {
    using file = openParentFolder(path);
    const fd = fs.openSync(file.path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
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
  using file = openParentFolder(path);
  using _ = unlockOpenFolder(file);
  const usual = basename(path).slice(0, 200) + DISABLED_SUFFIX;
  const name = tryStats(join(dirname(path), usual)) ? `${usual}-${crypto.randomUUID().slice(0, 8)}` : usual;
  fs.renameSync(file.path, file.sibling(name));
  return join(dirname(path), name);
}

/** Moves a folder into another, and returns where it now is. */
export function moveFolderUp(path: string, into: string): string {
  const target = join(into, `too-deep-${crypto.randomUUID().slice(0, 8)}`);
  using from = openParentFolder(path);
  using to = openParentFolder(target);
  using _ = unlockOpenFolder(from);
  fs.renameSync(from.path, to.path);
  return target;
}

/** Puts a new file or link at a path, in one step. Returns false if the text there is no longer `over`. */
export function replaceAtomically(path: string, copy: FileCopy, over?: string): boolean {
  using file = openParentFolder(path);
  using _ = unlockOpenFolder(file);
  const temporary = file.sibling(crypto.randomUUID() + DISABLED_SUFFIX);
  try {
    if ('target' in copy) fs.symlinkSync(toSystemPath(copy.target), temporary);
    else
      fs.writeFileSync(temporary, Buffer.from(copy.text, 'latin1'), {
        flag: 'wx',
        mode: copy.mode,
        flush: true,
      });
    if (over !== undefined && tryReadText(path) !== over) return false;
    fs.renameSync(temporary, file.path);
    return true;
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** Gives a folder's owner back the rights that a command took away, until the result is disposed of. */
export function unlockFolder(path: string): Disposable | undefined {
  return orNothing(() => {
    using stack = new DisposableStack();
    const opened = stack.use(openParentFolder(join(path, 'any-name')));
    stack.use(unlockOpenFolder(opened));
    return stack.move();
  });
}

function unlockOpenFolder({ folder }: PathInFolder): Disposable | undefined {
  const { mode } = fs.statSync(folder);
  if ((mode & 0o700) === 0o700) return undefined;
  fs.chmodSync(folder, mode | 0o700);
  return { [Symbol.dispose]: () => orNothing(() => fs.chmodSync(folder, mode)) };
}
