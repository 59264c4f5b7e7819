// Reaches files that a command may be changing. A name need not be UTF-8, and a running command can swap any
// folder for a link at any moment.
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readlinkSync,
  realpathSync,
  type Stats,
} from 'node:fs';
import { basename, dirname } from 'node:path';
import { codeOf } from '../../lib/errors.ts';

/** A path with one character for each of its bytes. */
export type BytePath = string;

/** A path as `node:fs` takes it. */
export type SystemPath = string | Buffer;

export const IS_LINUX = process.platform === 'linux';
/** On Linux, opens a name without opening what it names, whatever its mode. Node has no constant for it. */
export const O_PATH = 0o10_000_000;

export function toBytePath(text: string): BytePath {
  return Buffer.from(text).toString('latin1');
}

export function fromBytePath(path: BytePath): string {
  return Buffer.from(path, 'latin1').toString();
}

export function toSystemPath(path: BytePath): SystemPath {
  return /[\x80-\xFF]/.test(path) ? Buffer.from(path, 'latin1') : path;
}

/** Whether the error says that nothing of the expected kind is at a path. */
export function isGone(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'ELOOP'].includes(codeOf(error) ?? '');
}

export function statsAt(path: BytePath): Stats | undefined {
  try {
    return lstatSync(toSystemPath(path), { throwIfNoEntry: false });
  } catch (error) {
    if (isGone(error)) return undefined;
    throw error;
  }
}

/** As `statsAt`, but what lies behind a link counts as missing. */
export function exactStatsAt(path: BytePath): Stats | undefined {
  const stats = statsAt(path);
  return stats && realPathOf(dirname(path)) === dirname(path) ? stats : undefined;
}

export interface OpenFile extends Disposable {
  fd: number;
  /** Leads to what was opened, wherever it is moved. */
  path: string;
}

/** Opens what is at a path, unless there is a link anywhere on the way. */
export function openWithoutLinks(path: BytePath, flags: number = constants.O_RDONLY): OpenFile {
  const fd = openSync(toSystemPath(path), flags | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  using unlessExact = new DisposableStack();
  unlessExact.adopt(fd, closeSync);
  const byDescriptor = `${IS_LINUX ? '/proc/self' : '/dev'}/fd/${fd}`;
  const isExact = IS_LINUX
    ? readlinkSync(byDescriptor, 'latin1') === path
    : realPathOf(path) === path && statsAt(path)?.ino === fstatSync(fd).ino;
  if (!isExact) throw linkInTheWay();
  unlessExact.move();
  return { fd, path: byDescriptor, [Symbol.dispose]: () => closeSync(fd) };
}

export interface PathInFolder extends Disposable {
  path: SystemPath;
  folder: SystemPath;
  sibling(name: string): SystemPath;
}

/**
 * Opens the folder of a path, unless there is a link on the way to it. On Linux, what is done through the result
 * stays in that folder. Elsewhere the way is only checked first.
 */
export function openParentFolder(path: BytePath): PathInFolder {
  const folder = dirname(path);
  const opened = IS_LINUX ? openWithoutLinks(folder, O_PATH | constants.O_DIRECTORY) : undefined;
  if (!opened && hasLinkOnPath(folder)) throw linkInTheWay();
  const way = opened?.path ?? folder;
  const sibling = (name: string): SystemPath => toSystemPath(`${way}/${name}`);
  return {
    path: sibling(basename(path)),
    folder: toSystemPath(way),
    sibling,
    [Symbol.dispose]: () => opened?.[Symbol.dispose](),
  };
}

function hasLinkOnPath(path: BytePath): boolean {
  return path !== '/' && (lstatSync(toSystemPath(path)).isSymbolicLink() || hasLinkOnPath(dirname(path)));
}

function linkInTheWay(): Error {
  return Object.assign(new Error('a link is in the way'), { code: 'ELOOP' });
}

function realPathOf(path: BytePath): BytePath {
  return realpathSync.native(toSystemPath(path), 'latin1');
}
