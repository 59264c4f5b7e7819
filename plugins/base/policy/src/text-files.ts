import { closeSync, constants, fstatSync, ftruncateSync, mkdirSync, readFileSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { openExactly, unlessMissing } from '@claw/core/lib';
import { realPath } from './paths.ts';

// These reach the regular file at a real path and no other, even if a command swaps in a link after the
// path was checked.

/** @limit The size of a file that a tool changes. */
const MAX_EDIT_BYTES = 50 * 1024 * 1024;

export function readExactly(path: string): string | undefined {
  const fd = unlessMissing(() => openExactly(path));
  if (fd === undefined) return undefined;
  try {
    if (fstatSync(fd).size > MAX_EDIT_BYTES) throw new Error(`${path} is over the limit of 50 MiB.`);
    return readFileSync(fd, 'utf8');
  } finally {
    closeSync(fd);
  }
}

/** Writes in place, and a new script is executable. Replacing the file would undo the read-only mount that a running command sees. */
export function writeExactly(path: string, text: string): void {
  if (realPath('/', path) !== path) throw new Error(`${path} moved while it was opened.`);
  mkdirSync(dirname(path), { recursive: true });
  // A command cannot make an approved hook executable afterwards.
  const fd = openExactly(path, constants.O_WRONLY | constants.O_CREAT, text.startsWith('#!') ? 0o777 : 0o666);
  try {
    overwrite(fd, Buffer.from(text));
  } finally {
    closeSync(fd);
  }
}

/** What makes the file longer goes first, so that a full disk leaves the old text whole. */
function overwrite(fd: number, bytes: Buffer): void {
  const { size } = fstatSync(fd);
  const write = (from: number, to: number): void => {
    for (let at = from; at < to;) at += writeSync(fd, bytes, at, to - at, at);
  };
  try {
    write(size, bytes.length);
  } catch (error) {
    ftruncateSync(fd, size);
    throw error;
  }
  write(0, Math.min(size, bytes.length));
  ftruncateSync(fd, bytes.length);
}
