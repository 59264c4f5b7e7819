import type { Store } from '@claw/core';

const JOBS = [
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
  // The rows of scheduler_jobs are then moved by earlier-formats.ts, since that takes their conversations.
  `CREATE TABLE jobs_entries (
     id TEXT PRIMARY KEY, entry TEXT NOT NULL, source TEXT, hidden INTEGER NOT NULL, wake_at INTEGER,
     seen_at INTEGER NOT NULL, punctual INTEGER NOT NULL, state TEXT
   ) STRICT;
   CREATE INDEX jobs_by_time ON jobs_entries (wake_at) WHERE wake_at IS NOT NULL;
   CREATE INDEX jobs_by_sight ON jobs_entries (seen_at);
   CREATE INDEX jobs_by_source ON jobs_entries (source) WHERE source IS NOT NULL;
   CREATE INDEX jobs_spent ON jobs_entries (seen_at) WHERE hidden AND source IS NULL;
   ALTER TABLE scheduler_runs RENAME TO jobs_runs;
   ALTER TABLE jobs_runs ADD COLUMN open INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE jobs_runs ADD COLUMN facts TEXT NOT NULL DEFAULT '{}';
   CREATE INDEX jobs_runs_by_input ON jobs_runs (input);
   CREATE INDEX jobs_open_runs ON jobs_runs (job) WHERE open;
   UPDATE scheduler_jobs SET entry = relative_paths(entry);`,
];

const PINS = [
  `CREATE TABLE errands_pins (
     conversation TEXT NOT NULL, path TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (conversation, path)
   ) STRICT`,
  `UPDATE errands_pins SET path = relative_paths(path);
   ALTER TABLE errands_pins RENAME TO jobs_pins;`,
];

/** The name under which the store knows the version of the jobs' tables, and which restores they have seen. */
export const TABLES_OWNER = 'scheduler';

export function migrate(store: Store): void {
  store.migrate(TABLES_OWNER, JOBS);
  store.migrate('errands', PINS);
}
