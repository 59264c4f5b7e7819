import { lstatSync, rmSync } from 'node:fs';
import { DAY_MS, isInside } from '@claw/core/lib';
import type { BytePath } from '@claw/core/lib/system';
import { countActiveDays } from './days.ts';
import type { OpenStorage } from './tracker.ts';

const BATCH = 200;
const IS_UNUSED = `NOT EXISTS (SELECT 1 FROM files WHERE content = key)
  AND NOT EXISTS (SELECT 1 FROM entries WHERE before ->> 'content' = +key)
  AND NOT EXISTS (SELECT 1 FROM entries WHERE after ->> 'content' = +key)`;

export interface Retention {
  days: number;
  bytes: number;
}

/** Forgets what is too old, once a day, and whatever else it takes to keep to the budget. */
export async function pruneCopies(
  storage: OpenStorage,
  retention: Retention,
  busyRoots: BytePath[],
): Promise<void> {
  const { database } = storage;
  const day = countActiveDays(database);
  const spared = sparedChanges(storage);
  const excess = (): number => bytesInUse(storage, spared, retention.bytes) - retention.bytes;
  if (database.fact('pruned') === day && excess() <= 0) return;
  database.setFact('pruned', day);

  const ids = (condition: string, ...values: number[]): number[] =>
    database
      .all<{ id: number }>(
        `SELECT id FROM changes WHERE state IN ('done', 'undone') AND ${condition}`,
        ...values,
      )
      .map(({ id }) => id)
      .filter((id) => !spared.includes(id));
  for (const id of ids('day < ?', day - retention.days)) await forgetChange(storage, id);
  database.run('DELETE FROM roots WHERE day < ? AND NOT accepted', day - retention.days);
  database.run('DELETE FROM stand_ins WHERE day < ?', day - 2 * retention.days);
  await sweep(storage, busyRoots);

  // The copy of a folder that is not in use can be made again, and a change cannot.
  if (excess() > 0) {
    database.run('DELETE FROM roots WHERE day < ? AND NOT accepted', day);
    await sweep(storage, busyRoots);
  }
  const oldestFirst = ids(`1 ORDER BY author ->> 'kind' <> 'shared', NOT routine, changed_order`);
  // Going well below the budget saves doing this after every turn.
  const slack = excess() > 0 ? retention.bytes / 10 : 0;
  while (excess() + slack > 0 && oldestFirst.length > 0) {
    for (const id of oldestFirst.splice(0, Math.ceil(oldestFirst.length / 10)))
      await forgetChange(storage, id);
    await dropUnusedContents(storage);
  }
  await database.shrink();
}

/** The last change is kept whatever its size, and so for a day is the last that took large files away. */
function sparedChanges({ database, contents }: OpenStorage): number[] {
  const last = database.get<{ id: number }>('SELECT id FROM changes ORDER BY changed_order DESC LIMIT 1');
  const costly = database.get<{ id: number }>(
    `SELECT changes.id FROM json_each(?) AS large JOIN entries ON before ->> 'content' = +large.value
     JOIN changes ON changes.id = change WHERE abs(? - at) < ${DAY_MS} ORDER BY changed_order DESC LIMIT 1`,
    JSON.stringify(contents.largeKeys()),
    Date.now(),
  );
  return [last, costly].flatMap((row) => row?.id ?? []);
}

/** Forgetting every other change would not make up for a spared one that is over the budget by itself. */
function bytesInUse({ database, contents }: OpenStorage, spared: number[], budget: number): number {
  const sql = `SELECT 1 FROM entries WHERE before ->> 'content' = ? AND +change IN (SELECT value FROM json_each(?))`;
  let [sparedBytes, otherBytes] = [0, database.bytesInUse()];
  for (const key of contents.largeKeys()) {
    const { size } = lstatSync(contents.largePath(key));
    if (database.get(sql, key, JSON.stringify(spared))) sparedBytes += size;
    else otherBytes += size;
  }
  return otherBytes + (sparedBytes > budget / 2 ? 0 : sparedBytes);
}

async function forgetChange({ database }: OpenStorage, id: number): Promise<void> {
  database.run('DELETE FROM changes WHERE id = ?', id);
  const sql = `DELETE FROM entries WHERE change = ?1 AND path IN (SELECT path FROM entries WHERE change = ?1 LIMIT ${BATCH})`;
  while (database.run(sql, id).changes > 0) await database.pace();
}

/** Forgets the files outside every folder that is still protected, unless a change names them. */
async function sweep(storage: OpenStorage, busyRoots: BytePath[]): Promise<void> {
  const { database } = storage;
  const protectedRoots = database.all<{ path: BytePath }>('SELECT path FROM roots WHERE problem IS NULL');
  const roots = [...busyRoots, ...protectedRoots.map(({ path }) => path)];
  const next = 'SELECT min(folder) AS folder FROM files WHERE folder > ?';
  const drop = `DELETE FROM files WHERE folder = ?1
    AND folder || '/' || name NOT IN (SELECT value FROM json_each(?2))
    AND NOT EXISTS (SELECT 1 FROM entries WHERE after ->> 'content' = +content AND path = folder || '/' || name)`;
  for (let folder: BytePath | null = ''; ; await database.pace()) {
    folder = database.get<{ folder: BytePath | null }>(next, folder)!.folder;
    if (folder === null) break;
    if (!roots.some((root) => isInside(root, folder!))) database.run(drop, folder, JSON.stringify(roots));
  }
  await dropUnusedContents(storage);
}

async function dropUnusedContents({ database, contents, changes, inventory }: OpenStorage): Promise<void> {
  const { last } = database.get<{ last: number }>('SELECT coalesce(max(rowid), 0) AS last FROM contents')!;
  const unused = `SELECT rowid FROM contents WHERE rowid > ? AND rowid <= ? AND ${IS_UNUSED}`;
  for (let from = 0; from < last; from += BATCH) {
    for (const { rowid } of database.all<{ rowid: number }>(unused, from, from + BATCH)) {
      database.run('DELETE FROM contents WHERE rowid = ?', rowid);
      await database.pace();
    }
    await database.pace();
  }
  for (const key of contents.largeKeys())
    if (!changes.needsContent(key) && !inventory.hasLarge(key)) rmSync(contents.largePath(key));
}
