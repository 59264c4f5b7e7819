import type { Context } from '@claw/core';
import type manifest from './manifest.ts';

/** A file's times come from a coarser clock than `Date.now()`. */
const MARGIN_MS = 20;

/** When agents were using tools or running commands. A file that last changed at any other time is not theirs. */
export class BusyTimes {
  readonly #ctx: Context<typeof manifest>;
  readonly #holders = new Set<object>();

  constructor(ctx: Context<typeof manifest>) {
    this.#ctx = ctx;
    ctx.on('activity', ({ turn, activity }) => {
      if (activity.type === 'tool') this.hold(turn);
      if (activity.type === 'ended') this.release(turn);
    });
  }

  hold(holder: object): void {
    if (this.#holders.size === 0) this.#save('INSERT INTO policy_busy_times VALUES (?, NULL)');
    this.#holders.add(holder);
  }

  /** This also closes a time that a crash left open. */
  release(holder: object): void {
    if (this.#holders.delete(holder) && this.#holders.size === 0)
      this.#save('UPDATE policy_busy_times SET until = ? WHERE until IS NULL');
  }

  includes(at: number): boolean {
    const sql = 'SELECT 1 FROM policy_busy_times WHERE (until IS NULL OR until >= ?) AND since <= ?';
    return !!this.#ctx.use('store').get(sql, Math.floor(at), Math.ceil(at) + MARGIN_MS);
  }

  #save(sql: string): void {
    if (this.#ctx.signal.aborted) return;
    const [store, now] = [this.#ctx.use('store'), Date.now()];
    this.#ctx.spawn('busy times', () => store.batch(() => store.run(sql, now)));
  }
}
