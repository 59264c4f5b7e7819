import type { Job, JobRun, SqlValue, Store } from '@claw/core';
import { DAY_MS } from '@claw/core/lib';

const MIGRATIONS = [
  `CREATE TABLE scheduler_jobs (id TEXT PRIMARY KEY, entry TEXT NOT NULL, wake_at INTEGER, running TEXT) STRICT;
   CREATE INDEX scheduler_by_time ON scheduler_jobs (wake_at) WHERE wake_at IS NOT NULL;
   CREATE INDEX scheduler_running ON scheduler_jobs (running) WHERE running IS NOT NULL;
   CREATE TABLE scheduler_runs (
     seq INTEGER PRIMARY KEY, job TEXT NOT NULL, due_at INTEGER NOT NULL, input TEXT
   ) STRICT;
   CREATE INDEX scheduler_runs_by_job ON scheduler_runs (job, seq);`,
  // The next run of a job is the latest that the clock can have shown when it was stored.
  `ALTER TABLE scheduler_jobs ADD COLUMN seen_at INTEGER;
   ALTER TABLE scheduler_jobs ADD COLUMN spent INTEGER NOT NULL DEFAULT 0;
   UPDATE scheduler_jobs SET seen_at = wake_at, entry = json_set(entry, '$.seenAt', coalesce(wake_at, 0));
   CREATE INDEX scheduler_by_sight ON scheduler_jobs (seen_at);
   CREATE INDEX scheduler_spent ON scheduler_jobs (seen_at) WHERE spent;`,
];
const RUNS_KEPT = 50;
const SPENT_KEPT_MS = 30 * DAY_MS;

/** A job, and where it stands. */
export interface Entry {
  job: Job;
  /** The next run by its clock. */
  dueAt?: number;
  /** When its last run by the clock was due. A repeating job counts from when it was made. */
  ranFor?: number;
  /** What the machine's clock showed when the job was made, and the most that it has shown at any change since. */
  madeAt?: number;
  seenAt?: number;
  /** The run that failed and is to be tried again. */
  retryOf?: number;
  /** Failed attempts in a row, and the end of the wait after the last. */
  failures: number;
  notBefore?: number;
  /** The input that is under way. A run by hand has no `dueAt`. */
  running?: { input: string; dueAt?: number };
}

export function nextAt({ job, dueAt, retryOf, notBefore = 0 }: Entry): number | undefined {
  const at = retryOf ?? dueAt;
  return job.paused || at === undefined ? undefined : Math.ceil(Math.max(at, notBefore));
}

/** Whether a one-off job is still wanted, should its time come again. Only a reminder can be repeated without harm. */
export function mayRunAgain({ job, ranFor }: Entry): boolean {
  return 'at' in job.clock && (ranFor === undefined || job.input.runner === 'reminder');
}

/** A one-off job whose time has passed is spent. Nobody sees it, but it is kept a while in case the clock was wrong. */
export class Tables {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    store.migrate('scheduler', MIGRATIONS);
  }

  get(id: string): Entry | undefined {
    return this.#entries('id = ? AND NOT spent', id)[0];
  }

  all(): Entry[] {
    return this.#entries('NOT spent ORDER BY rowid');
  }

  due(now: number, limit: number): Entry[] {
    return this.#entries('wake_at <= ? ORDER BY wake_at LIMIT ?', now, limit);
  }

  running(): Entry[] {
    return this.#entries('running IS NOT NULL');
  }

  runningAs(input: string): Entry | undefined {
    return this.#entries('running = ?', input)[0];
  }

  /** The jobs, spent ones too, that have seen the clock later than this. */
  seenAfter(time: number): Entry[] {
    return this.#entries('seen_at > ?', time);
  }

  hasSpent(): boolean {
    return !!this.#store.get('SELECT 1 FROM scheduler_jobs WHERE spent');
  }

  dropLongSpent(now: number): void {
    this.#store.run('DELETE FROM scheduler_jobs WHERE spent AND seen_at < ?', now - SPENT_KEPT_MS);
  }

  firstWake(): number | undefined {
    const sql = 'SELECT wake_at FROM scheduler_jobs WHERE wake_at IS NOT NULL ORDER BY wake_at LIMIT 1';
    return this.#store.get<{ wake_at: number }>(sql)?.wake_at;
  }

  /** A running job has no time to wake, so it cannot overlap itself. */
  put(given: Entry): void {
    const entry = { ...given, seenAt: Math.max(given.seenAt ?? 0, Date.now()) };
    const { job, running, dueAt, retryOf, seenAt } = entry;
    const spent = !running && (retryOf ?? dueAt) === undefined;
    if (spent && !mayRunAgain(entry)) return void this.remove(job.id);
    const sql = `INSERT INTO scheduler_jobs VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
                 SET entry = ?2, wake_at = ?3, running = ?4, seen_at = ?5, spent = ?6`;
    const wakeAt = running ? undefined : nextAt(entry);
    const columns = [wakeAt ?? null, running?.input ?? null, seenAt, Number(spent)];
    this.#store.run(sql, job.id, JSON.stringify(entry), ...columns);
  }

  remove(id: string): boolean {
    const sql = 'DELETE FROM scheduler_jobs WHERE id = ? RETURNING spent';
    return this.#store.get<{ spent: number }>(sql, id)?.spent === 0;
  }

  /** Without an input, the run was missed. */
  addRun(job: string, dueAt: number, input?: string): void {
    this.#store.run(
      'INSERT INTO scheduler_runs (job, due_at, input) VALUES (?, ?, ?)',
      job,
      dueAt,
      input ?? null,
    );
    const sql = `DELETE FROM scheduler_runs WHERE job = ? AND seq <=
                 (SELECT seq FROM scheduler_runs WHERE job = ? ORDER BY seq DESC LIMIT 1 OFFSET ${RUNS_KEPT})`;
    this.#store.run(sql, job, job);
  }

  runs(job: string): Omit<JobRun, 'status'>[] {
    const sql = 'SELECT due_at, input FROM scheduler_runs WHERE job = ? ORDER BY seq DESC';
    const rows = this.#store.all<{ due_at: number; input: string | null }>(sql, job);
    return rows.map((row) => ({ dueAt: row.due_at, input: row.input ?? undefined }));
  }

  #entries(where: string, ...values: SqlValue[]): Entry[] {
    const rows = this.#store.all<{ entry: string }>(
      `SELECT relative_paths(entry) AS entry FROM scheduler_jobs WHERE ${where}`,
      ...values,
    );
    return rows.map((row) => {
      const entry = this.#store.fromJson<Entry>(row.entry);
      const { engine, ...input } = entry.job.input as Job['input'] & { engine?: string };
      if (engine) entry.job.input = { ...input, kind: 'task', runner: engine };
      return entry;
    });
  }
}
