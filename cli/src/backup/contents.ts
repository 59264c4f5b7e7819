import { type Dirent, existsSync, globSync, lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { clip, messageOf, unlessMissing } from '@claw/core/lib';
import { SECRET_PATHS } from './format.ts';

/** What can be made again, or belongs to a running process or to an earlier backup. */
const PASSING = [
  /^\.(restore-|replaced-|holder$)/,
  /^state\/(lock|edit\.lock|failures|backups|good-config\.json|owner-chat\.json|claw\.log.*)$/,
  /^state\/(snapshots|commit-count|damaged|repairing|claw\.sqlite\..*)$/,
  /^state\/plugins\/[^/]+\/cache$/,
  /^(state|registry)\/.*(\.(sqlite|db)-(wal|shm|journal)|\.pid)$/,
];
/** The owner's own links, as to a dotfiles repository or a deployed workspace. An agent can make none of them. */
const FOLLOWED = /^(config\.yaml|secrets\.env|agents|agents\/[^/]+|shared|files|skills|plugins|state)$/;
const DATABASE = /^(state\/.*\.sqlite|registry\/registry\.db)$/;

// Both leave room to unpack a backup below another home.
/** @limit How many folders deep a file in a backup may lie. */
const MAX_DEPTH = 100;
/** @limit The length of the path of a file in a backup. */
const MAX_PATH_BYTES = 3000;

export type BackupItem =
  | { path: string; kind: 'folder' | 'file' | 'database' }
  | { path: string; kind: 'link'; target: string };

/**
 * Walks what a backup of `home` holds. The databases come first: each file that they mention was written before
 * its record, so the rest of the walk finds it.
 */
export function* contentsOf(
  home: string,
  secrets: boolean,
  onUnreadable: (problem: string) => void,
): Iterable<BackupItem> {
  const withheld = secrets ? [] : globSync(SECRET_PATHS, { cwd: home });

  function entriesOf(folder: string): Dirent[] {
    try {
      return unlessMissing(() => readdirSync(join(home, folder), { withFileTypes: true })) ?? [];
    } catch (error) {
      onUnreadable(messageOf(error));
      return [];
    }
  }

  function* walk(folder: string): Iterable<BackupItem> {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (PASSING.some((rule) => rule.test(path)) || withheld.includes(path)) continue;
      const obstacle = obstacleTo(home, path);
      if (obstacle) onUnreadable(`${clip(path, 200)}: ${obstacle}`);
      const item = obstacle ? undefined : itemFor(home, path, entry);
      if (item) yield item;
      if (item?.kind === 'folder') yield* walk(path);
    }
  }

  for (const item of [...walk('state'), ...walk('registry')]) if (item.kind === 'database') yield item;
  for (const item of walk('')) if (item.kind !== 'database') yield item;
}

function obstacleTo(home: string, path: string): string | undefined {
  if (path.split('/').length > MAX_DEPTH) return `it is over ${MAX_DEPTH} folders deep`;
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) return `its path is over ${MAX_PATH_BYTES} bytes`;
  const isGarbled = path.includes('\uFFFD') && !lstatSync(join(home, path), { throwIfNoEntry: false });
  return isGarbled ? 'its name is not UTF-8' : undefined;
}

function itemFor(home: string, path: string, entry: Dirent): BackupItem | undefined {
  const full = join(home, path);
  const found = FOLLOWED.test(path) && existsSync(full) ? statSync(full) : entry;
  if (found.isDirectory()) return { path, kind: 'folder' };
  if (found.isFile()) return { path, kind: DATABASE.test(path) ? 'database' : 'file' };
  const target = found.isSymbolicLink() && unlessMissing(() => readlinkSync(full));
  return target ? { path, kind: 'link', target } : undefined;
}
