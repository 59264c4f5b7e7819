import { DatabaseSync, type SQLInputValue } from 'node:sqlite';
import { isDamage, openToRead } from '@claw/core/lib/database';
import { isGarbled, quoted } from './check.ts';

const SQLITE_CONSTRAINT = 19;
const LOWEST_ID = -(2n ** 63n);
const HIGHEST_ID = 2n ** 63n - 1n;
/** Ids are tried one by one past a damaged page, and after this many in ever longer steps. */
const SINGLE_STEPS = 256n;

interface Table {
  name: string;
  /** Quoted, with the row's id first where it has one. */
  columns: string[];
  hasIds: boolean;
  sql: string;
}

/** The ids after the first and before the second, whose rows could not be read. */
type Gap = [bigint, bigint];

/**
 * Builds a new database from each row of `damaged` that can be read. Only the rows that cannot are taken from the
 * `earlier` copy, so that what was deleted since does not come back elsewhere. Returns the tables that had such rows,
 * and throws if the schema cannot be read.
 */
export function salvage(damaged: string, earlier: string | undefined, to: string): string[] {
  using source = openToRead(damaged);
  using spare = earlier === undefined ? undefined : openToRead(earlier);
  using target = new DatabaseSync(to, { enableForeignKeyConstraints: false });
  const { user_version: version } = source.prepare('PRAGMA user_version').get()!;
  target.exec(`BEGIN; PRAGMA user_version = ${Number(version)}`);
  for (const sql of definitions(source, ['table', 'index', 'view'])) target.exec(sql);

  const damagedTables: string[] = [];
  for (const table of tablesOf(source)) {
    // SQLite fills this one as the others are filled.
    if (table.name === 'sqlite_sequence') target.exec('DELETE FROM sqlite_sequence');
    const gaps = table.hasIds ? copyById(source, target, table) : copyInOrder(source, target, table);
    if (gaps.length === 0) continue;
    damagedTables.push(table.name);
    if (spare && tablesOf(spare).some(({ sql }) => sql === table.sql))
      for (const gap of gaps) copyRows(spare, target, table, gap);
  }
  for (const sql of definitions(source, ['trigger'])) target.exec(sql);
  target.exec('COMMIT');
  return damagedTables;
}

export function definitions(database: DatabaseSync, types: string[]): string[] {
  const query = database.prepare(
    `SELECT sql FROM sqlite_schema WHERE type = ? AND name NOT LIKE 'sqlite_%'
     AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow') ORDER BY name`,
  );
  return types.flatMap((type) => query.all(type).map(({ sql }) => String(sql)));
}

function tablesOf(database: DatabaseSync): Table[] {
  const query = database.prepare(
    `SELECT name, wr, sql FROM pragma_table_list list JOIN sqlite_schema USING (name)
     WHERE list.type IN ('table', 'virtual') AND name NOT LIKE 'sqlite_stat%' ORDER BY name = 'sqlite_sequence'`,
  );
  return query.all().map(({ name, wr: isWithoutIds, sql }) => {
    const columns = database.prepare('SELECT name FROM pragma_table_info(?)').all(name!);
    const names = columns.map((column) => quoted(String(column.name)));
    const hasIds = !isWithoutIds;
    return { name: String(name), columns: hasIds ? ['_rowid_', ...names] : names, hasIds, sql: String(sql) };
  });
}

/** Reads up to each damaged page, and looks for the first id after it that can be read. */
function copyById(source: DatabaseSync, target: DatabaseSync, table: Table): Gap[] {
  const gaps: Gap[] = [];
  let [lastGood, lastSeen, skipped] = [LOWEST_ID, LOWEST_ID, 0n];
  let isInGap = false;
  function onRow(id: bigint, isGood: boolean): void {
    if (isGood && isInGap) gaps.push([lastGood, id]);
    if (isGood) lastGood = id;
    isInGap = !isGood;
    lastSeen = id;
    skipped = 0n;
  }

  for (let after = LOWEST_ID; after < HIGHEST_ID;) {
    if (isUndamaged(() => copyRows(source, target, table, [after, HIGHEST_ID], onRow))) break;
    isInGap = true;
    skipped += 1n + skipped / SINGLE_STEPS;
    after = (lastSeen === LOWEST_ID ? 0n : lastSeen) + skipped;
  }
  return isInGap ? [...gaps, [lastGood, HIGHEST_ID]] : gaps;
}

/** A table without ids can only be read up to the damage, so all of it counts as a gap. */
function copyInOrder(source: DatabaseSync, target: DatabaseSync, table: Table): Gap[] {
  const all: Gap = [LOWEST_ID, HIGHEST_ID];
  let isWhole = true;
  const onRow = (_: bigint, isGood: boolean): void => void (isWhole &&= isGood);
  return isUndamaged(() => copyRows(source, target, table, all, onRow)) && isWhole ? [] : [all];
}

function copyRows(
  source: DatabaseSync,
  target: DatabaseSync,
  { name, columns, hasIds }: Table,
  range: Gap,
  onRow?: (id: bigint, isGood: boolean) => void,
): void {
  const within = hasIds ? 'WHERE _rowid_ > ? AND _rowid_ < ? ORDER BY _rowid_' : '';
  const select = source.prepare(
    `SELECT ${isGarbled(source, name)}, ${columns.join()} FROM ${quoted(name)} NOT INDEXED ${within}`,
  );
  select.setReadBigInts(true);
  select.setReturnArrays(true);
  const insert = target.prepare(
    `INSERT OR IGNORE INTO ${quoted(name)} (${columns.join()}) VALUES (${columns.map(() => '?').join()})`,
  );
  for (const row of select.iterate(...(hasIds ? range : []))) {
    const [garbled, ...values] = row as unknown as SQLInputValue[];
    const isGood = !garbled && isUndamaged(() => insert.run(...values));
    onRow?.(values[0] as bigint, isGood);
  }
}

/** A damaged page may also read as a row of the wrong types. */
function isUndamaged(work: () => unknown): boolean {
  try {
    work();
    return true;
  } catch (error) {
    const { errcode = 0 } = error as { errcode?: number };
    if (isDamage(error) || (errcode & 0xff) === SQLITE_CONSTRAINT) return false;
    throw error;
  }
}
