import { constants, cpSync, lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { namesIn } from '../source/files.ts';

export function isTaken(path: string): boolean {
  return !!lstatSync(path, { throwIfNoEntry: false });
}

/** The size of each file and link at or below a path. No link is followed. */
export function sizesAt(path: string): Map<string, number> {
  const sizes = new Map<string, number>();
  const names = [''];
  for (const name of names) {
    const stats = lstatSync(join(path, name));
    if (stats.isDirectory()) for (const each of namesIn(join(path, name))) names.push(join(name, each));
    else if (stats.isFile() || stats.isSymbolicLink()) sizes.set(name, stats.size);
  }
  return sizes;
}

/** Copies a file or a folder, so that it appears whole or not at all. Sockets and pipes are left out. */
export function copy(from: string, to: string): void {
  const filter = (path: string): boolean => {
    const stats = lstatSync(path);
    return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
  };
  const options = {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    mode: constants.COPYFILE_FICLONE,
    filter,
  };
  place(to, (partial) => cpSync(from, partial, options));
}

export function write(to: string, content: string | Uint8Array): void {
  place(to, (partial) => writeFileSync(partial, content, { mode: 0o600, flush: true }));
}

/** What a killed import left half made is hidden, and the next one clears it away. */
function place(to: string, make: (partial: string) => void): void {
  const partial = join(dirname(to), '.importing');
  mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
  rmSync(partial, { recursive: true, force: true });
  try {
    make(partial);
    renameSync(partial, to);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
