import { readdirSync, statSync } from 'node:fs';
import { messageOf, readText } from '@claw/core/lib';
import JSON5 from 'json5';

/** Nothing if the file is missing. Unlike `JSON.parse`, it never quotes the text, which may hold a key. */
export function readJson<Value>(path: string): Value | undefined {
  const text = readText(path);
  try {
    return text?.trim() ? JSON5.parse(text) : undefined;
  } catch (error) {
    throw new Error(`${path} cannot be read (${messageOf(error)}). Repair it, and import again.`, {
      cause: error,
    });
  }
}

/** Follows links. */
export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** In order, and none where there is no such folder. */
export function namesIn(folder: string): string[] {
  return isFolder(folder) ? readdirSync(folder).toSorted() : [];
}
