import type { Receipt, TaskInput } from './inbox.ts';

export type Clock = { at: number } | { everyMs: number } | { cron: string; timeZone: string };

export interface Job {
  id: string;
  clock: Clock;
  /** The IANA zone that it was made in, in which its times are shown. */
  timeZone?: string;
  /** Put in the inbox, under a new id, each time the job is due. Its rights and destination are fixed here. */
  input: Omit<TaskInput, 'id'>;
  paused?: boolean;
  /** A run that is later than this is missed. */
  graceMs?: number;
  /** How many times a run is tried before the owner is told. */
  attempts?: number;
}

export interface JobRun {
  /** The id of its input, whose turn has the deliveries. A missed run has none. */
  input?: string;
  dueAt: number;
  status: Receipt['status'] | 'missed';
}

/** Durable jobs. They fire only in the gateway, and a job never overlaps itself. */
export interface Scheduler {
  /** Adds the job, or replaces the one with its id. */
  save(job: Job): void;
  remove(id: string): boolean;
  list(): (Job & { nextAt?: number })[];
  /** Runs the job now, apart from its clock, and returns the input's id. Throws if it is running. */
  run(id: string): string;
  /** Its latest runs, newest first. */
  runs(id: string): JobRun[];
}

/** A job that the user's crontab fires, so that it needs no gateway. */
export interface HostJob {
  agent: string;
  /** Unique for the agent. */
  name: string;
  cron: string;
  timeZone: string;
  /** The secrets that it needs, which under cron can come only from secrets.env. */
  secrets?: string[];
  /** What a run puts in the inbox. All of a job's runs are in one conversation, which nothing else uses. */
  input(dueAt: number): Omit<TaskInput, 'id'>;
}
