// Whether a folder can be protected, and whether the owner has accepted one that cannot.
import { readdirSync } from 'node:fs';
import { type BytePath, statsAt, toSystemPath } from '@claw/core/lib/system';
import type { WritableArea } from './areas.ts';
import type { UndoDatabase } from './database.ts';
import { countActiveDays } from './days.ts';
import { holdsDependencies } from './inventory.ts';
import type { ScanTotals } from './scan.ts';
import { MAX_SMALL_BYTES } from './versions.ts';

export interface FolderLimits {
  maxFiles: number;
  maxBytes: number;
}

/** What undo cannot do for a folder. */
export interface ProtectionGap {
  root: BytePath;
  /** A clause, such as "it has over 200000 files". */
  reason: string;
  /** It ends when there is room on the disk, so a yes is not kept. */
  passing?: boolean;
}

type Size = Pick<ScanTotals, 'files' | 'smallBytes'>;

export const NO_ROOM = "the disk with claw's home is too full for copies";

export function describeExcess({ files, smallBytes }: Size, limits: FolderLimits): string | undefined {
  if (files > limits.maxFiles) return `it has over ${limits.maxFiles} files (undoMaxFiles)`;
  if (smallBytes <= limits.maxBytes) return undefined;
  return `copies of its files would take over ${limits.maxBytes / 2 ** 20} MiB (half of undoMiB)`;
}

/** The folders that undo has been asked to protect. */
export class ProtectedFolders {
  readonly #database: UndoDatabase;
  readonly #limits: FolderLimits;

  constructor(database: UndoDatabase, limits: FolderLimits) {
    this.#database = database;
    this.#limits = limits;
  }

  /** Why an area cannot be copied, if it cannot. One that is new, or was too large on another day, is counted. */
  async gapIn(
    area: WritableArea,
    room: number,
    signal: AbortSignal,
  ): Promise<Omit<ProtectionGap, 'root'> | undefined> {
    const sql = 'SELECT day, measured, problem FROM roots WHERE path = ?';
    const known = this.#database.get<{ day: number; measured: string; problem: string | null }>(
      sql,
      area.root,
    );
    const isCurrent =
      known?.measured === JSON.stringify(this.#limits) && known.day === countActiveDays(this.#database);
    if (isCurrent) return known.problem ? { reason: known.problem } : undefined;
    const totals = known?.problem === null ? undefined : await this.#count(area, signal);
    const reason = totals && describeExcess(totals, this.#limits);
    if (!reason && totals && totals.smallBytes > room) return { reason: NO_ROOM, passing: true };
    this.setProblem(area.root, reason);
    return reason ? { reason } : undefined;
  }

  setProblem(root: BytePath, problem: string | undefined): void {
    this.#database.run(
      `INSERT INTO roots (path, day, measured, problem) VALUES (?1, ?2, ?3, ?4)
       ON CONFLICT DO UPDATE SET day = ?2, measured = ?3, problem = ?4`,
      root,
      countActiveDays(this.#database),
      JSON.stringify(this.#limits),
      problem ?? null,
    );
  }

  isAccepted(root: BytePath): boolean {
    return !!this.#database.get('SELECT 1 FROM roots WHERE path = ? AND accepted', root);
  }

  accept(root: BytePath): void {
    this.#database.run('UPDATE roots SET accepted = 1 WHERE path = ?', root);
  }

  /** Reads no file, and stops at the limits. */
  async #count({ root, excluded }: WritableArea, signal: AbortSignal): Promise<Size> {
    const totals = { files: 0, smallBytes: 0 };
    const waiting = [root];
    for (let path = waiting.pop(); path && !describeExcess(totals, this.#limits); path = waiting.pop()) {
      if (++totals.files % 16 === 0) await this.#database.pace();
      signal.throwIfAborted();
      try {
        const stats = excluded.includes(path) ? undefined : statsAt(path);
        if (stats?.isFile() && stats.size <= MAX_SMALL_BYTES) totals.smallBytes += stats.size;
        if (!stats?.isDirectory() || (path !== root && holdsDependencies(path))) continue;
        for (const name of readdirSync(toSystemPath(path), 'latin1')) waiting.push(`${path}/${name}`);
      } catch {
        // What claw cannot read takes no room.
      }
    }
    return totals;
  }
}
