import { closeSync, copyFileSync, mkdtempSync, openSync, readSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import {
  isDamage,
  commitsIn,
  copyDatabase,
  DATABASE_NAME,
  type DatabaseFiles,
  expectedCommits,
  openToRead,
  sizeOf,
  type Snapshot,
  snapshotsOf,
} from '@claw/core/lib/database';
import { damageIn } from './check.ts';
import { PAGE_BYTES, replayLog } from './replay.ts';
import { definitions, salvage } from './salvage.ts';

/** Where a database's header gives its size in pages. */
const PAGE_COUNT_OFFSET = 28;

/** A sound database that can take a faulty one's place. */
export interface RecoveredDatabase {
  /** Its path in the state folder. */
  name: string;
  file: string;
  /** Whether it has every row of every commit. */
  isWhole: boolean;
  /** What it has and lacks, for the owner. */
  account: string;
}

interface Remains {
  file: string;
  /** Nothing when the count itself cannot be read. */
  commits?: number;
  isReplayed: boolean;
}

/**
 * Makes the best database that it can from what is left of the file, its log and the snapshots, or nothing.
 * It works on copies in `scratch`.
 */
export function recover(files: DatabaseFiles, name: string, scratch: string): RecoveredDatabase | undefined {
  const work = mkdtempSync(join(scratch, 'recover-'));
  const snapshot = snapshotsOf(files).find(
    ({ dir }) => sizeOf(join(dir, name)) && !damageIn(join(dir, name), 'thorough'),
  );
  // Only the home's own database counts its commits.
  const [expected, least] =
    name === DATABASE_NAME ? [expectedCommits(files), snapshot?.commits ?? 0] : [0, 0];
  const candidates = remainsOf(join(files.state, name), work)
    .filter(({ commits = Infinity }) => commits >= least)
    .toSorted((one, other) => (other.commits ?? expected) - (one.commits ?? expected));

  for (const remains of candidates) {
    const file = `${remains.file}.recovered`;
    const damagedTables = rebuild(remains.file, snapshot && join(snapshot.dir, name), file);
    if (!damagedTables) continue;
    const lostCommits = Math.max(expected - (remains.commits ?? expected), 0);
    const isWhole = damagedTables.length === 0 && lostCommits === 0 && !remains.isReplayed;
    return { name, file, isWhole, account: accountOf(remains, lostCommits, damagedTables, snapshot) };
  }

  if (!snapshot) return undefined;
  const file = join(work, 'snapshot');
  copyFileSync(join(snapshot.dir, name), file);
  const account = `It goes back to the snapshot of ${dateOf(snapshot)}. What was stored since is lost.`;
  return { name, file, isWhole: false, account };
}

/** The file as SQLite reads it, and as it is with all that can be replayed of its log. */
function remainsOf(file: string, work: string): Remains[] {
  const [log, plain, replayed] = [`${file}-wal`, join(work, 'plain'), join(work, 'replayed')];
  if (sizeOf(file)) for (const copy of sizeOf(log) ? [plain, replayed] : [plain]) copyPadded(file, copy);
  if (sizeOf(log)) {
    copyFileSync(log, `${plain}-wal`);
    replayLog(log, replayed);
  }
  return [plain, replayed]
    .filter((copy) => sizeOf(copy) && read(copy, (database) => definitions(database, ['table']).length > 0))
    .map((copy) => ({ file: copy, commits: read(copy, commitsIn), isReplayed: copy === replayed }));
}

/** SQLite reads nothing of a file that is shorter than its header says. */
function copyPadded(from: string, to: string): void {
  copyFileSync(from, to);
  const [fd, count] = [openSync(to, 'r'), Buffer.alloc(4)];
  readSync(fd, count, 0, count.length, PAGE_COUNT_OFFSET);
  closeSync(fd);
  const [bytes, statedBytes] = [sizeOf(to)!, count.readUInt32BE() * PAGE_BYTES];
  // A header that is itself damaged may state anything.
  if (statedBytes > bytes && statedBytes < 100 * bytes) truncateSync(to, statedBytes);
}

/** Returns the tables that lost rows, or nothing if no usable database came of it. */
function rebuild(from: string, earlier: string | undefined, to: string): string[] | undefined {
  if (!damageIn(from, 'thorough')) {
    using source = openToRead(from);
    copyDatabase(source, to);
    return [];
  }
  const damagedTables = unlessDamaged(() => salvage(from, earlier, to));
  // Without the right versions, each plugin would run its migrations again.
  const schemaOf = (file: string): unknown =>
    read(file, (database) => definitions(database, ['table']).join());
  const lacksVersions =
    damagedTables?.includes('versions') && (!earlier || schemaOf(earlier) !== schemaOf(to));
  return lacksVersions ? undefined : damagedTables;
}

function accountOf(
  remains: Remains,
  lostCommits: number,
  damagedTables: string[],
  snapshot?: Snapshot,
): string {
  const filled = snapshot ? `, but for those that the snapshot of ${dateOf(snapshot)} has` : '';
  const losses = [
    lostCommits > 0 && `Its last ${lostCommits === 1 ? 'change is' : `${lostCommits} changes are`} lost.`,
    damagedTables.length > 0 && `The damaged rows of ${damagedTables.join(', ')} are lost${filled}.`,
  ].filter(Boolean);
  if (losses.length > 0) return `${losses.join(' ')} The rest is recovered.`;
  return remains.isReplayed
    ? 'It is recovered from its log, up to its last change.'
    : 'All of it is recovered.';
}

function read<Result>(file: string, query: (database: DatabaseSync) => Result): Result | undefined {
  return unlessDamaged(() => {
    using database = openToRead(file);
    return query(database);
  });
}

function unlessDamaged<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (isDamage(error)) return undefined;
    throw error;
  }
}

function dateOf({ madeAt }: Snapshot): string {
  return new Date(madeAt).toLocaleString();
}
