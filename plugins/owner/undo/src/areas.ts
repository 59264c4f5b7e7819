import { dirname } from 'node:path';
import type { Rights } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { type BytePath, statsAt, toBytePath } from '@claw/core/lib/system';

/** A folder or file that someone can write. */
export interface WritableArea {
  root: BytePath;
  /** The places inside it that are hidden, read-only, or an area of their own. */
  excluded: BytePath[];
  /** While a command runs, the sandbox fills those of these that are missing with an empty placeholder. */
  guarded: BytePath[];
}

export function listWritableAreas(rights: Rights, skipped: BytePath[] = []): WritableArea[] {
  const hidden = rights.hidden.map(toBytePath);
  const folders = rights.folders.map(({ path }) => toBytePath(path));
  const guarded = guardedPaths(rights);
  const roots = rights.folders.flatMap(({ path, write }) => (write ? toBytePath(path) : []));
  return [...new Set(roots)]
    .filter((root) => !hidden.includes(root) && !skipped.some((place) => isInside(place, root)))
    .map((root) => ({
      root,
      excluded: [...hidden, ...folders, ...skipped].filter((path) => path !== root && isInside(root, path)),
      guarded: guarded.filter((path) => isInside(root, path)),
    }));
}

/** A file that is about to be written, with the folders that will be made for it. */
export function getFileArea(rights: Rights, file: string): WritableArea {
  let root = toBytePath(file);
  const guarded = guardedPaths(rights);
  while (!statsAt(dirname(root))) root = dirname(root);
  return { root, excluded: [], guarded: guarded.filter((path) => isInside(root, path)) };
}

export function areaCovers({ root, excluded }: WritableArea, path: BytePath): boolean {
  return isInside(root, path) && !excluded.some((place) => isInside(place, path));
}

export function areasOverlap(a: WritableArea, b: WritableArea): boolean {
  return areaCovers(a, b.root) || areaCovers(b, a.root);
}

function guardedPaths({ standing, hidden }: Rights): BytePath[] {
  return [...standing, ...hidden].map(toBytePath);
}
