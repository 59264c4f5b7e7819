import { cpSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { CommitCount, databaseFiles, openToRead, SET_COMMITS } from '@claw/core/lib/database';
import { tempDir } from '@claw/core/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { damageIn } from '../src/database/check.ts';
import { recover } from '../src/database/recover.ts';
import { takeSnapshot } from '../src/database/snapshots.ts';

const NOTES = 60;
const IN_SNAPSHOT = 20;
const textOf = (id) => JSON.stringify({ id, text: 'and so on '.repeat(id % 10 === 0 ? 900 : 30) });

/** As a kill leaves it: a third of the notes are in a snapshot, and the last third only in the log. */
function killedHome(): string {
  const [files, killed] = [databaseFiles(tempDir()), tempDir()];
  mkdirSync(files.state);
  using database = new DatabaseSync(files.database);
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
    CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT NOT NULL) STRICT;
    CREATE TABLE seen (id INTEGER PRIMARY KEY) WITHOUT ROWID;
    CREATE VIRTUAL TABLE words USING fts5 (word);
    INSERT INTO words VALUES ('kept')`);
  for (let id = 1; id <= NOTES; id++) {
    database.exec(
      `BEGIN; INSERT INTO notes VALUES (${id}, '${textOf(id)}'); INSERT INTO seen VALUES (${id})`,
    );
    database.prepare(SET_COMMITS).run(String(id));
    database.exec('COMMIT');
    if (id === IN_SNAPSHOT) takeSnapshot(files, 1);
    if (id === 2 * IN_SNAPSHOT) database.exec('PRAGMA wal_checkpoint(RESTART)');
  }
  const count = new CommitCount(files);
  count.write(NOTES);
  count.close();
  cpSync(files.state, join(killed, 'state'), { recursive: true, filter: (path) => !path.endsWith('-shm') });
  return killed;
}

test('whatever is zeroed or cut off, a sound database comes back with at least what the snapshot has', () => {
  const [original, scratch] = [killedHome(), tempDir()];
  const harm = fc.record({
    suffix: fc.constantFrom('', '-wal'),
    percent: fc.nat(99),
    sectors: fc.constantFrom(1, 8, 40, Infinity),
  });
  const property = fc.property(harm, ({ suffix, percent, sectors }) => {
    const home = mkdtempSync(join(scratch, 'home-'));
    cpSync(original, home, { recursive: true });
    const files = databaseFiles(home);
    const bytes = readFileSync(files.database + suffix);
    const from = 4096 * Math.floor((bytes.length * percent) / 100 / 4096);
    const to = Math.min(from + sectors * 512, bytes.length);
    writeFileSync(
      files.database + suffix,
      sectors === Infinity ? bytes.subarray(0, from) : bytes.fill(0, from, to),
    );

    const { file, isWhole } = recover(files, 'claw.sqlite', home);
    expect(damageIn(file, 'thorough')).toBeUndefined();
    using database = openToRead(file);
    const notes = database.prepare('SELECT * FROM notes ORDER BY id').all();
    expect(notes).toEqual(notes.map(({ id }) => ({ id, text: textOf(id) })));
    expect(notes[(isWhole ? NOTES : IN_SNAPSHOT) - 1]?.id).toBe(isWhole ? NOTES : IN_SNAPSHOT);
    expect(database.prepare(`SELECT word FROM words('kept')`).all()).toHaveLength(1);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});
