import type { CompactionSummary } from './history.ts';
import type { Actor } from './policy.ts';

export interface CompactionJob {
  actor: Actor;
  /** The models to ask, and the window of the first, in tokens. */
  chain: string[];
  window: number;
  /** The messages with an id above `after`, up to and including `through`, are leaving the context. */
  after: number;
  through: number;
  /** What the context was begun with. */
  earlier?: CompactionSummary;
}

/** Without it, the oldest messages are simply left out. */
export interface Compaction {
  /**
   * Works out what the next context should know, in at most a third of the window. When no summary could be
   * had it still resolves: `problem` says why, and `summary` holds all that needs no model.
   */
  compact(job: CompactionJob): Promise<{ summary: CompactionSummary; problem?: string }>;
}
