import type { Home } from '../support/home.ts';

export const JOB_TEXT = 'Count this run.';
export const EVERY_MS = 2000;

/** claw keeps only a job's latest runs, so this keeps a copy of each. */
export const KEEP_RUNS = `CREATE TABLE chaos_runs (job, dueAt, input);
  CREATE TRIGGER chaos_runs AFTER INSERT ON jobs_runs
  BEGIN INSERT INTO chaos_runs VALUES (new.job, new.due_at, new.input); END`;

/** Jobs that repeat, one at a time. A job rests for long after a run is cut off, so new ones take over. */
export class Jobs {
  readonly ids: string[] = [];
  readonly #home: Home;

  constructor(home: Home) {
    this.#home = home;
  }

  async replace() {
    if (this.ids.length > 0) await this.pause();
    this.ids.push(`count${this.ids.length}`);
    const flags = ['--id', this.ids.at(-1), '--kind', 'isolated', '--every', `${EVERY_MS / 1000}s`];
    await this.#home.run('job', 'add', JOB_TEXT, ...flags);
  }

  async pause() {
    await this.#home.run('job', 'pause', this.ids.at(-1));
  }
}
