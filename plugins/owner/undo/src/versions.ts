import type { Stats } from 'node:fs';

// A larger file is told from others by its inode, size and time, and is never read.
/** @limit The size of a file that undo always copies. */
export const MAX_SMALL_BYTES = 8 * 2 ** 20;

/** What was at a path at one moment. */
export interface FileVersion {
  /** The inside of a folder of `dependencies` is not looked at. A `special` file is a pipe or a socket. */
  kind: 'file' | 'folder' | 'link' | 'dependencies' | 'special';
  mode: number;
  /** The key of a file's bytes in `Contents`, a link's target, or what changes when dependencies do. */
  content: string;
  size: number;
  modifiedAt: number;
  user: number;
  group: number;
  /** The same for all hard links to one file, and for the copy that undo puts in its place. */
  identity: string;
  /** It has other hard links. */
  linked?: boolean;
  /** The conversation that made it, while nobody but an agent has changed it. */
  maker?: string;
}

/** An inode's number is soon used again, but not with the same time of birth. */
export function identifyInode({ ino, birthtimeMs }: Stats): string {
  return `${ino}-${Math.round(birthtimeMs * 1000)}`;
}

export function bornAt({ identity }: FileVersion): number {
  return Number(identity.split('-')[1]) / 1000;
}

export function largeKey(identity: string, { size, mtimeMs }: Stats): string {
  return `${identity}_${size}_${Math.round(mtimeMs)}`;
}

export function isLargeKey(key: string): boolean {
  return key.includes('_');
}

/** Whether a large file still has the bytes that it had when it got this key. */
export function fitsLargeKey(key: string, stats: Stats): boolean {
  return key.endsWith(largeKey('', stats));
}

export function isLarge(version: FileVersion | undefined): boolean {
  return version?.kind === 'file' && isLargeKey(version.content);
}

/** Whether the two have the same kind, mode and bytes. Nothing stands for a missing file. */
export function looksAlike(a: FileVersion | undefined, b: FileVersion | undefined): boolean {
  return a?.kind === b?.kind && a?.mode === b?.mode && a?.content === b?.content;
}

/** As `looksAlike`, and no hard link has been made or broken either. */
export function isSame(a: FileVersion | undefined, b: FileVersion | undefined): boolean {
  return looksAlike(a, b) && (!(a?.linked || b?.linked) || a?.identity === b?.identity);
}

export function parseVersion(json: string | null | undefined): FileVersion | undefined {
  return json ? JSON.parse(json) : undefined;
}
