import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@claw/core/lib';
import { commitsIn, DATABASE_NAME, openToRead, REPAIR_ADVICE, sizeOf } from '@claw/core/lib/database';
import { extract } from 'tar';
import { damageIn } from '../database/check.ts';
import { HOME, INDEX } from './format.ts';

export const HOME_DATABASE = `state/${DATABASE_NAME}`;

/** What went into an archive. */
export interface ExpectedContents {
  files: number;
  /** Their paths in the home. */
  databases: string[];
  /** The least that the home's database must have. With 0, the home may have none. */
  commits: number;
}

/** Reads the archive from end to end, and throws unless it has all that was written, with sound databases. */
export async function verifyArchive(
  archive: string,
  written: ExpectedContents,
  scratch: string,
): Promise<void> {
  const dir = join(scratch, 'verifying');
  const wanted = new Set([INDEX, ...written.databases.map((path) => join(HOME, path))]);
  let files = 0;
  mkdirSync(dir);
  await extract({
    file: archive,
    cwd: dir,
    strict: true,
    preserveOwner: false,
    maxDecompressionRatio: Infinity,
    filter(path, entry) {
      if ('type' in entry && entry.type === 'File' && path !== INDEX) files++;
      return wanted.has(path);
    },
  }).catch((error: unknown) => {
    throw new Error(`it does not read back: ${messageOf(error)}.`, { cause: error });
  });
  if (files !== written.files || !sizeOf(join(dir, INDEX))) throw new Error('it does not read back whole.');

  for (const path of written.databases) {
    const damage = damageIn(join(dir, HOME, path), 'quick');
    if (damage) throw new Error(`${path} is damaged (${damage}). ${REPAIR_ADVICE}`);
  }
  if (written.commits > 0) {
    if (!written.databases.includes(HOME_DATABASE))
      throw new Error(`${HOME_DATABASE} is missing. ${REPAIR_ADVICE}`);
    using database = openToRead(join(dir, HOME, HOME_DATABASE));
    if (commitsIn(database) < written.commits)
      throw new Error(`${HOME_DATABASE} is empty, or older than it should be. ${REPAIR_ADVICE}`);
  }
  rmSync(dir, { recursive: true });
}
