import JSON5 from 'json5';
import { readJson } from './files.ts';
import type { Source } from './home.ts';

interface Destination {
  channel?: string;
  to?: string;
}

export interface CronJob {
  id?: string;
  jobId?: string;
  name?: string;
  agentId?: string;
  enabled?: boolean;
  /** Set on the jobs that OpenClaw makes for itself. */
  declarationKey?: string;
  /** The session in which it was made. */
  sessionKey?: string;
  owner?: { sessionKey?: string };
  sessionTarget?: string;
  schedule: { kind: string; at?: string; atMs?: number; everyMs?: number; expr?: string; tz?: string };
  trigger?: object;
  /** Older versions kept the destination here too. */
  payload: Destination & {
    kind: string;
    text?: string;
    message?: string;
    model?: string;
    toolsAllow?: string[];
  };
  delivery?: Destination & { mode?: string };
}

export function jobsOf(source: Source): CronJob[] {
  const stored = source.state
    .rows<{ job_json: string }>('job_json', 'cron_jobs')
    .map((row) => JSON5.parse<CronJob>(row.job_json));
  const file = readJson<{ jobs?: CronJob[] } | CronJob[]>(
    source.path(source.config.cron?.store ?? 'cron/jobs.json'),
  );
  const all = [...((Array.isArray(file) ? file : file?.jobs) ?? []), ...stored];
  return [...new Map(all.map((job) => [job.id ?? job.jobId ?? job.name, job])).values()];
}

/** Newer versions keep the heartbeat's checklist with its job, and not in HEARTBEAT.md. */
export function checklistOf(source: Source, agent: string): string | undefined {
  const join = 'JOIN cron_jobs USING (store_key, job_id) WHERE declaration_key = ?';
  const [row] = source.state.rows<{ content?: string }>(
    'content',
    'cron_job_scratch',
    join,
    `heartbeat:${agent}`,
  );
  return row?.content || undefined;
}
