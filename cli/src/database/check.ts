// Reads databases from end to end, which takes about a second for each 100 MiB.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { messageOf } from '@claw/core/lib';
import {
  isDamage,
  DATABASE_NAME,
  type DatabaseFiles,
  databasesIn,
  describeDamage,
  faultAtOpening,
  openToRead,
  snapshotsOf,
} from '@claw/core/lib/database';

const LOCKED_WAIT_MS = 100;
/** A shorter value fits in its row's own page. */
const LONG_VALUE_BYTES = 3500;

/** The `thorough` check also compares each index with its table. */
export type Depth = 'quick' | 'thorough';

export interface DatabaseFault {
  /** The database's path in the state folder. */
  name: string;
  problem: string;
}

/** A plugin may keep its database locked, or use an extension. It is then left out of checks and snapshots. */
export function readableDatabases(state: string): string[] {
  return databasesIn(state).filter((name) => {
    if (name === DATABASE_NAME) return true;
    try {
      using database = openToRead(join(state, name), LOCKED_WAIT_MS);
      database.prepare('PRAGMA integrity_check');
      return true;
    } catch (error) {
      return isDamage(error);
    }
  });
}

export function findFaults(files: DatabaseFiles, depth: Depth): DatabaseFault[] {
  const atOpening = faultAtOpening(files);
  const present = databasesIn(files.state);
  const damaged = readableDatabases(files.state)
    .filter((name) => name !== DATABASE_NAME || !atOpening)
    .flatMap((name) => {
      const file = join(files.state, name);
      const damage = damageIn(file, depth);
      return damage ? { name, problem: describeDamage(file, damage) } : [];
    });
  // A plugin that was removed has taken its folder with it.
  const missing = [...new Set(snapshotsOf(files).flatMap(({ dir }) => databasesIn(dir)))]
    .filter((name) => name !== DATABASE_NAME && !present.includes(name))
    .filter((name) => existsSync(dirname(join(files.state, name))))
    .map((name) => ({ name, problem: `The database ${join(files.state, name)} is missing or empty.` }));
  return [...(atOpening ? [{ name: DATABASE_NAME, problem: atOpening }] : []), ...damaged, ...missing];
}

/** The first thing that is wrong inside a database, if anything is. */
export function damageIn(file: string, depth: Depth): string | undefined {
  try {
    using database = openToRead(file);
    const pragma = depth === 'quick' ? 'quick_check' : 'integrity_check';
    const verdict = String(database.prepare(`PRAGMA ${pragma}(1)`).get()![pragma]);
    return verdict === 'ok' ? garbledIn(database) : verdict.split('\n').at(-1);
  } catch (error) {
    if (isDamage(error)) return messageOf(error);
    throw error;
  }
}

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/**
 * SQL that is true of a row whose JSON has been overwritten with zeros or noise. SQLite's own check cannot see
 * that, since the pages that continue a long value have no structure.
 */
export function isGarbled(database: DatabaseSync, table: string): string {
  const columns = database.prepare(`SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'`).all(table);
  const tests = columns
    .map(({ name }) => quoted(String(name)))
    .map(
      (text) =>
        `(octet_length(${text}) > ${LONG_VALUE_BYTES} AND substr(${text}, 1, 2) IN ('{"', '[{', '["')
          AND NOT json_valid(${text})
          AND (instr(CAST(${text} AS BLOB), x'00') OR ${text} GLOB '*[' || char(1) || '-' || char(8) || ']*'))`,
    );
  return ['false', ...tests].join(' OR ');
}

function garbledIn(database: DatabaseSync): string | undefined {
  const tables = database.prepare(`SELECT name FROM pragma_table_list WHERE type = 'table'`).all();
  const garbled = tables
    .map(({ name }) => String(name))
    .find((table) =>
      database.prepare(`SELECT 1 FROM ${quoted(table)} WHERE ${isGarbled(database, table)}`).get(),
    );
  return garbled && `a row of ${garbled} is overwritten`;
}
