// Whether a folder can be protected, and the owner's word where it cannot.
import { readdirSync } from 'node:fs';
import type { Area } from './areas.ts';
import type { Database } from './database.ts';
import { today } from './days.ts';
import { holdsDependencies } from './inventory.ts';
import { type BytePath, statsAt, toSystemPath } from './paths.ts';
import type { Tally } from './survey.ts';
import { MAX_SMALL_BYTES } from './versions.ts';

export interface Limits {
  maxFiles: number;
  maxBytes: number;
}

/** What undo cannot do for a folder. */
export interface Gap {
  root: BytePath;
  /** To follow "since". */
  reason: string;
  /** It ends when there is room on the disk, so a yes is not kept. */
  passing?: boolean;
}

type Size = Pick<Tally, 'files' | 'smallBytes'>;

export const NO_ROOM = "the disk with claw's home is too full for copies";

export function excess({ files, smallBytes }: Size, limits: Limits): string | undefined {
  if (files > limits.maxFiles) return `it has over ${limits.maxFiles} files (undoMaxFiles)`;
  if (smallBytes <= limits.maxBytes) return undefined;
  return `copies of its files would take over ${limits.maxBytes / 2 ** 20} MiB (half of undoMiB)`;
}

/** The folders that undo has been asked to protect. */
export class Roots {
  readonly #database: Database;
  readonly #limits: Limits;

  constructor(database: Database, limits: Limits) {
    this.#database = database;
    this.#limits = limits;
  }

  /** Why an area cannot be copied, if it cannot. One that is new, or was too large on another day, is counted. */
  async gapIn(area: Area, room: number, signal: AbortSignal): Promise<Omit<Gap, 'root'> | undefined> {
    const sql = 'SELECT day, measured, problem FROM roots WHERE path = ?';
    const known = this.#database.get<{ day: number; measured: string; problem: string | null }>(
      sql,
      area.root,
    );
    const isCurrent = known?.measured === JSON.stringify(this.#limits) && known.day === today(this.#database);
    if (isCurrent) return known.problem ? { reason: known.problem } : undefined;
    const tally = known?.problem === null ? undefined : await this.#count(area, signal);
    const reason = tally && excess(tally, this.#limits);
    if (!reason && tally && tally.smallBytes > room) return { reason: NO_ROOM, passing: true };
    this.setProblem(area.root, reason);
    return reason ? { reason } : undefined;
  }

  setProblem(root: BytePath, problem: string | undefined): void {
    this.#database.run(
      `INSERT INTO roots (path, day, measured, problem) VALUES (?1, ?2, ?3, ?4)
       ON CONFLICT DO UPDATE SET day = ?2, measured = ?3, problem = ?4`,
      root,
      today(this.#database),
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
  async #count({ root, excluded }: Area, signal: AbortSignal): Promise<Size> {
    const tally = { files: 0, smallBytes: 0 };
    const waiting = [root];
    for (let path = waiting.pop(); path && !excess(tally, this.#limits); path = waiting.pop()) {
      if (++tally.files % 16 === 0) await this.#database.pace();
      signal.throwIfAborted();
      try {
        const stats = excluded.includes(path) ? undefined : statsAt(path);
        if (stats?.isFile() && stats.size <= MAX_SMALL_BYTES) tally.smallBytes += stats.size;
        if (!stats?.isDirectory() || (path !== root && holdsDependencies(path))) continue;
        for (const name of readdirSync(toSystemPath(path), 'latin1')) waiting.push(`${path}/${name}`);
      } catch {
        // What claw cannot read takes no room.
      }
    }
    return tally;
  }
}
