import { dirname } from 'node:path';
import type { Actor } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { toBytePath } from '@claw/core/lib/system';
import { tryStats } from './files.ts';
import { planMounts } from './mounts.ts';

/** What one command can write, by paths of bytes. The deepest place that holds a path decides. */
export interface WritableArea {
  /** A read-only place has the inode that its mount is on. */
  places: Record<string, { write: boolean; inode?: number }>;
  /** The command may have been misled. */
  exposed: boolean;
}

export function findWritableArea({ rights, exposed }: Pick<Actor, 'rights' | 'exposed'>): WritableArea {
  const places = planMounts(rights, []).map(({ path, access }) => {
    const inode = access === 'read' ? tryStats(toBytePath(path))?.ino : undefined;
    return [toBytePath(path), { write: access === 'write', inode }];
  });
  return { places: Object.fromEntries(places), exposed };
}

export function canWrite(areas: WritableArea[], path: string): boolean {
  return areas.some(({ places }) => {
    let at = path;
    while (!places[at] && at !== '/') at = dirname(at);
    return places[at]?.write;
  });
}

/** The outermost folders that can be written. */
export function findWritableRoots(areas: WritableArea[]): string[] {
  const all = areas.flatMap(({ places }) => Object.keys(places).filter((path) => places[path]!.write));
  return [...new Set(all)].filter((path) => path === '/' || !canWrite(areas, dirname(path)));
}

/** Whether a path lies in a folder that can be written, even if it is read-only itself. */
export function isInsideAny(roots: string[], path: string): boolean {
  return roots.some((root) => isInside(root, path));
}

/**
 * Only the owner can replace what is mounted on, and the mount is then lost. Returns a function that makes
 * the places to which that has happened writable, for when the owner's version has been noted.
 */
export function findLostMounts({ places }: WritableArea): () => void {
  const lost = Object.keys(places).filter((path) => {
    const { inode } = places[path]!;
    return inode !== undefined && inode !== tryStats(path)?.ino;
  });
  return () => lost.forEach((path) => delete places[path]);
}
