// A deploy has the owner's rights, and the agent decides what lies in its workspace. So no link is followed here.
import {
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fsyncSync,
  lstatSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { openExactly, readBytes, unlessMissing } from '@claw/core/lib';
import { unlock } from './locks.ts';
import { MAX_SOURCE_BYTES } from './source.ts';

export function exists(path: string): boolean {
  return !!lstatSync(path, { throwIfNoEntry: false });
}

export function isFolder(path: string): boolean {
  return !!lstatSync(path, { throwIfNoEntry: false })?.isDirectory();
}

/** The folders that have to be made for this one to exist, outermost first. */
export function missingFolders(path: string): string[] {
  return existsSync(path) ? [] : [...missingFolders(dirname(path)), path];
}

/** Throws unless each step of a real path that exists is what it should be. */
export function refuseLinks(path: string, kind: 'file' | 'folder' = 'file'): void {
  if (dirname(path) !== path) refuseLinks(dirname(path), 'folder');
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats || (kind === 'file' ? stats.isFile() : stats.isDirectory())) return;
  const found = stats.isSymbolicLink() ? 'a link, which a deploy does not follow' : `not a ${kind}`;
  throw new Error(`${path} is ${found}. Move it away, and deploy again.`);
}

export function readLive(path: string): Buffer | undefined {
  refuseLinks(path);
  return unlessMissing(() =>
    readBytes(openExactly(path), MAX_SOURCE_BYTES, `${path} is over the limit of 64 MiB.`),
  );
}

/** Nothing, where `readLive` would refuse. */
export function readIfPlain(path: string): Buffer | undefined {
  try {
    return readLive(path);
  } catch {
    return undefined;
  }
}

/** Replaces a file whole, or removes it. */
export function writeLive(path: string, content: Buffer | undefined): void {
  refuseLinks(path);
  unlock(path);
  if (!content) return rmSync(path, { force: true });
  dropDraft(path);
  const fd = openExactly(draftOf(path), constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL);
  try {
    fchmodSync(fd, 0o600);
    writeFileSync(fd, content);
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
  renameSync(draftOf(path), path);
}

/** Removes what a killed `writeLive` left. */
export function dropDraft(path: string): void {
  if (exists(draftOf(path))) rmSync(draftOf(path));
}

function draftOf(path: string): string {
  return join(dirname(path), `.${basename(path)}.deploying`);
}
