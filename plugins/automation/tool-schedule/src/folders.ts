// A job cannot ask for a folder when it runs, so those that it names are asked for with the job itself.
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, relative } from 'node:path';
import type { Folder, Rights } from '@claw/core';
import { expandHome, isInside, resolveLinks } from '@claw/core/lib';

/** A path in quotes, or one that ends at a space or with its sentence. */
const PATH = /(?<=(["'`]))~?\/.+?(?=\1)|(?<=^|[\s(])~?\/\S+?(?=[.,;:!?)]*(?:\s|$))/g;

/** The folders in the owner's home that `text` names and these rights lack. Dot-folders hold keys, and are left out. */
export function foldersLacking(rights: Rights, text: string, write: boolean): Folder[] {
  const home = resolveLinks(homedir());
  const named = (text.match(PATH) ?? []).flatMap((path) => folderAt(expandHome(path)) ?? []);
  return [...new Set(named)]
    .filter((path) => path !== home && isInside(home, path) && !relative(home, path).startsWith('.'))
    .filter((path) => !rights.hidden.some((place) => isInside(place, path)))
    .filter((path) => !rights.folders.some((each) => isInside(each.path, path) && (each.write || !write)))
    .map((path) => ({ path, write }));
}

/** The folder itself, or the one that a file is in or will be put in. */
function folderAt(given: string): string | undefined {
  try {
    const path = resolveLinks(given);
    return [path, dirname(path)].find((each) => statSync(each, { throwIfNoEntry: false })?.isDirectory());
  } catch {
    // Not all that looks like a path is one.
    return undefined;
  }
}
