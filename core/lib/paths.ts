import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, extname, join, sep } from 'node:path';
import { unlessMissing } from './errors.ts';

/** Whether `path` is `folder` or lies below it. Both must be absolute and normalised. */
export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The real path of an absolute one, which need not exist yet. */
export function resolveLinks(path: string): string {
  return unlessMissing(() => realpathSync.native(path)) ?? join(resolveLinks(dirname(path)), basename(path));
}

/** Puts the user's home folder in the place of a leading `~`. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|\/)/, homedir);
}

const INTERPRETERS: Record<string, string> = {
  '.py': 'python3',
  '.ts': 'node',
  '.mts': 'node',
  '.js': 'node',
  '.mjs': 'node',
  '.cjs': 'node',
  '.sh': 'bash',
};

/** The words that go before a script to run it, by its extension. Any other file must be a program itself. */
export function interpreterFor(path: string): string[] {
  const interpreter = INTERPRETERS[extname(path).toLowerCase()];
  return interpreter ? [interpreter] : [];
}
