import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Folder, Rights } from '@claw/core';
import { codeOf, expandHome, isInside } from '@claw/core/lib';

/** The real path that `path` names, whether or not it exists yet. A dangling link is followed too. */
export function realPath(from: string, path: string): string {
  return resolveLinks(resolve(from, expandHome(path)));
}

function resolveLinks(path: string): string {
  // Many paths are missing, and a thrown error takes ten times as long as a look.
  const exists = unlessAbsent(() => lstatSync(path, { throwIfNoEntry: false }));
  const real = exists && unlessAbsent(() => realpathSync.native(path));
  if (real) return real;
  const parent = resolveLinks(dirname(path));
  const entry = join(parent, basename(path));
  const isLink = unlessAbsent(() => lstatSync(entry, { throwIfNoEntry: false }))?.isSymbolicLink();
  return isLink ? resolveLinks(resolve(parent, readlinkSync(entry))) : entry;
}

/** What would lie inside a file does not exist either. */
function unlessAbsent<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** The deepest folder that holds `path`. Of two equal ones, the writable one. */
export function folderOf(folders: Folder[], path: string): Folder | undefined {
  return folders
    .filter((folder) => isInside(folder.path, path))
    .toSorted((a, b) => b.path.length - a.path.length || Number(b.write) - Number(a.write))[0];
}

/** `hidden` can never be granted, and `none` has not been. */
export function accessTo({ folders, hidden }: Rights, path: string): 'write' | 'read' | 'none' | 'hidden' {
  const folder = folderOf(folders, path);
  const covers = (place: string): boolean =>
    isInside(place, path) && place.length >= (folder?.path.length ?? 0);
  if (hidden.some(covers)) return 'hidden';
  if (!folder) return 'none';
  return folder.write ? 'write' : 'read';
}
