import { writeFileSync } from 'node:fs';
import { isDamage } from './cache.ts';
import { messageOf } from '../../lib/errors.ts';
import { commitsIn, expectedCommits } from './commits.ts';
import { type DatabaseFiles, openToRead, sizeOf } from './files.ts';

export const REPAIR_ADVICE =
  'Run `claw repair`: it recovers all that it can, and keeps the files that it replaces.';

/**
 * Why claw must not carry on from the database, as a sentence. It reads only a few pages, and changes nothing.
 */
export function faultAtOpening(files: DatabaseFiles): string | undefined {
  // It is read first, since another process may be committing.
  const expected = expectedCommits(files);
  const { database } = files;
  const size = sizeOf(database);
  if (!size) {
    const isNew = expected === 0 && !sizeOf(`${database}-wal`);
    return isNew ? undefined : `The database ${database} is ${size === 0 ? 'empty' : 'missing'}.`;
  }
  try {
    using reader = openToRead(database);
    const lost = expected - commitsIn(reader);
    if (lost <= 0) return undefined;
    const changes = lost === 1 ? 'change' : `${lost} changes`;
    return `The database ${database} is older than it should be: it lacks its last ${changes}.`;
  } catch (error) {
    if (isDamage(error)) return describeDamage(database, messageOf(error));
    throw error;
  }
}

export function refusalFor(fault: string): string {
  return `${fault} ${REPAIR_ADVICE} Restore a backup instead if you have a later one: \`claw restore FILE\`.`;
}

export function describeDamage(file: string, detail: string): string {
  return `The database ${file} is damaged (${detail}).`;
}

/** Has every command and the doctor say so, until a repair or a check that passes. */
export function markDamaged({ damaged }: DatabaseFiles, fault: string): void {
  try {
    writeFileSync(damaged, fault, { mode: 0o600 });
  } catch {
    // Whoever found the damage reports it too.
  }
}
