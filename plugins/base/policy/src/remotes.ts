// The git remotes that the developer grant covers.
import { type Dirent, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Enough for ~/code/HOST/OWNER/PROJECT. */
const MAX_DEPTH = 4;
const MAX_FOLDERS = 5000;
const MAX_CONFIG_BYTES = 1024 * 1024;

/** The remotes of the repositories in these folders. Git is not run, since a repository's settings can run things. */
export function remotesIn(folders: string[]): string[] {
  const found = folders.flatMap((top) => Array.from(foldersUnder(top), remotesOf).flat());
  return [...new Set(found)].toSorted();
}

/**
 * A remote as the sandbox reaches it, with no credentials and no `.git`. One that is reached by ssh is given as
 * HTTPS. Nothing for a folder on this machine.
 */
export function remoteUrl(given: string): string | undefined {
  const spelled = given.replace(/^(?:[\w.-]+@)?([\w.-]+):(?!\/\/)\/?/, 'ssh://$1/');
  const url = URL.parse(spelled.replace(/^ssh:\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?/, 'https://$1'));
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  const path = url.pathname.replace(/(\.git)?\/*$/, '');
  return path ? url.origin + path : undefined;
}

/** The nearest first. No link is followed. */
function* foldersUnder(top: string): Generator<string> {
  const queue = [{ path: top, depth: 0 }];
  for (const { path, depth } of queue) {
    yield path;
    for (const entry of depth < MAX_DEPTH ? entriesOf(path) : []) {
      const isOwn = entry.isDirectory() && !entry.name.startsWith('.') && entry.name !== 'node_modules';
      if (isOwn && queue.length < MAX_FOLDERS) queue.push({ path: join(path, entry.name), depth: depth + 1 });
    }
  }
}

function remotesOf(folder: string): string[] {
  const sections = configOf(folder).split(/^[ \t]*(?=\[)/m);
  return sections
    .filter((section) => /^\[remote[ .]/i.test(section))
    .flatMap((section) => [...section.matchAll(/^[ \t]*(?:push)?url[ \t]*=[ \t]*"?([^\s"]+)/gim)])
    .flatMap(([, url]) => remoteUrl(url!) ?? []);
}

function configOf(folder: string): string {
  const file = join(folder, '.git/config');
  try {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= MAX_CONFIG_BYTES ? readFileSync(file, 'utf8') : '';
  } catch {
    return '';
  }
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
