import { isUtf8 } from 'node:buffer';
import {
  closeSync,
  constants,
  ftruncateSync,
  lstatSync,
  readdirSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Conversation, Passage } from '@claw/core';
import { openExactly, readBytes, unlessMissing } from '@claw/core/lib';

export const LOGS = 'memories';
/** The logs of exposed contexts. They are never put in a prompt. */
export const UNTRUSTED_LOGS = `${LOGS}/untrusted`;

const MAX_DEPTH = 8;
/** @limit The size of a file that memory search covers. */
const MAX_FILE_BYTES = 50 * 1024 * 1024;

export interface MemoryFile {
  /** From the workspace. */
  path: string;
  real: string;
  /** It differs once the file has changed. */
  version: string;
}

/** The files of lasting facts. */
export function notesOf({ audience }: Pick<Conversation, 'audience'>): string[] {
  return audience === 'private' ? ['USER.md', 'MEMORY.md'] : ['NOTES.md'];
}

/** Every Markdown file at or below an entry of the workspace. `entering` hears of a folder before it is read. */
export function filesAt(
  conversation: Conversation,
  entry: string,
  entering?: (folder: string) => void,
): MemoryFile[] {
  const files: MemoryFile[] = [];
  function visit(path: string, real: string, depth: number): void {
    const stats = lstatSync(real, { throwIfNoEntry: false });
    if (stats?.isDirectory() && depth < MAX_DEPTH) {
      entering?.(real);
      for (const name of readdirSync(real)) {
        if (!name.startsWith('.')) visit(`${path}/${name}`, `${real}/${name}`, depth + 1);
      }
    } else if (stats?.isFile() && stats.size <= MAX_FILE_BYTES && /\.md$/i.test(path)) {
      files.push({ path, real, version: `${stats.size} ${Math.round(stats.ctimeMs * 1000)}` });
    }
  }
  visit(entry, locate(conversation, entry), 0);
  return files;
}

/**
 * The real path of an entry of the workspace. Only the owner can make a standing path a link, so those are
 * followed. No other link is.
 */
export function locate({ audience, workspace }: Conversation, name: string): string {
  const real = (path: string): string => unlessMissing(() => realpathSync.native(path)) ?? path;
  return audience === 'private' ? real(join(workspace, name)) : join(real(workspace), name);
}

/** The text as it is saved. It is empty where there is no regular file. */
export function readFile(real: string): string {
  return bytesOf(real).toString();
}

/** Bytes that are not UTF-8 would be lost in writing the text back. */
export function checkEncoding(path: string, real: string): void {
  if (!isUtf8(bytesOf(real)))
    throw new Error(`${path} is not UTF-8 text, so it was not changed. Save it as UTF-8.`);
}

function bytesOf(real: string): Buffer {
  if (!lstatSync(real, { throwIfNoEntry: false })?.isFile()) return Buffer.alloc(0);
  return readBytes(openExactly(real), Infinity);
}

/** Writes in place, since replacing the file would undo the read-only mount that a running command sees. */
export function rewriteFile(real: string, text: string): void {
  const fd = openExactly(real, constants.O_WRONLY);
  try {
    writeFileSync(fd, text);
    ftruncateSync(fd, Buffer.byteLength(text));
  } finally {
    closeSync(fd);
  }
}

/** What a file's path tells of all that it holds. In a shared conversation any turn can write among the logs. */
export function sourceOf({ audience }: Conversation, path: string): Omit<Passage, 'text'> {
  const unguarded = audience === 'private' ? UNTRUSTED_LOGS : LOGS;
  const untrusted = path.toLowerCase().startsWith(`${unguarded}/`) || undefined;
  return { path, date: /\d{4}-\d\d-\d\d/.exec(path)?.[0], untrusted };
}
