// An upgrade leaves one copy of the database as the earlier version had it, for a week.
import { readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { DAY_MS } from '@claw/core/lib';
import { copyDatabase, DATABASE_NAME, type DatabaseFiles, openToRead } from '@claw/core/lib/database';

const PREFIX = `${DATABASE_NAME}.before-`;
/** @limit How long the copy of the database from before an upgrade is kept. */
const MAX_COPY_AGE_MS = 7 * DAY_MS;
/** Plugins start when they are first needed, so the migrations of one upgrade are spread out. */
const UPGRADE_MS = DAY_MS;

export interface PendingMigration {
  owner: string;
  from: number;
  to: number;
}

/** Copies the database, unless this upgrade's copy has the owner's tables as they are now. */
export function copyBefore(migration: PendingMigration, database: DatabaseSync, files: DatabaseFiles): void {
  const [newest] = listCopies(files);
  if (newest && newest.ageMs < UPGRADE_MS && readVersion(newest.file, migration.owner) === migration.from)
    return;

  const draft = `${files.database}.copying`;
  const file = join(files.state, `${PREFIX}${migration.owner.replaceAll(/\W/g, '-')}-${migration.to}`);
  copyDatabase(database, draft);
  for (const earlier of listCopies(files)) rmSync(earlier.file);
  renameSync(draft, file);
}

export function removeOldCopies(files: DatabaseFiles): void {
  for (const [index, { file, ageMs }] of listCopies(files).entries())
    if (index > 0 || ageMs > MAX_COPY_AGE_MS) rmSync(file);
}

/** Newest first. A date in the future comes from a wrong clock, and counts as that far in the past. */
function listCopies({ state }: DatabaseFiles): { file: string; ageMs: number }[] {
  return readdirSync(state, { withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name.startsWith(PREFIX))
    .map(({ name }) => join(state, name))
    .map((file) => ({ file, ageMs: Math.abs(Date.now() - statSync(file).mtimeMs) }))
    .toSorted((one, other) => one.ageMs - other.ageMs);
}

/** Nothing for a copy that cannot be read, which is of no use. */
function readVersion(copy: string, owner: string): unknown {
  try {
    using reader = openToRead(copy);
    return reader.prepare('SELECT version FROM versions WHERE owner = ?').get(owner)?.version;
  } catch {
    return undefined;
  }
}
