// What other plugins can add to jobs: triggers, actions, and sources of jobs.
import type { Conditions, Folder, Rights, Schema, Shape, Turn } from '@claw/core';
import type { Firing, Job, Settings } from './contract.ts';

export interface TriggerDeclaration {
  /** For whoever picks a trigger. */
  description: string;
  /** The keys of `when`, apart from `trigger` and the clock. */
  settings?: Schema;
  /** How listings and questions put it, with `{NAME}` for a setting: `when {url} changes`. */
  summary?: string;
  /** How often a job that is made with no clock is checked. Leave it out if the trigger calls `Jobs.fire`. */
  everyMs?: number;
  /** Lets the `schedule` tool and `claw job add` use it. Their `target` is the setting that is named here. */
  offered?: { target?: string };
}

/** What a job must be able to reach. The owner is asked for all of it in one question. */
export interface Needs {
  folders?: Folder[];
  /** Written as in `Rights.hosts`. */
  hosts?: string[];
}

export interface CheckRequest {
  job: Job;
  /** What the last check returned. Nothing at the first, and again after a restore or a change of the settings. */
  state?: unknown;
  /** For a job that an agent made: what it may reach now. Keep to them. */
  rights?: Rights;
  signal: AbortSignal;
}

export interface CheckResult {
  /** Runs the job. Unless it says otherwise, a firing with an event is `external`. */
  fire?: Firing;
  /** JSON for the next check, stored in the same commit as the run. Nothing keeps what was there. */
  state?: unknown;
  /** When to check next, in place of the job's clock. */
  nextAt?: number;
}

export interface Trigger<S = Settings> {
  /**
   * Completes the settings that a person or an agent gave, and says what they need. A relative path starts at `cwd`.
   * Nobody has agreed to the job yet, so reach nothing. Throw what is wrong.
   */
  prepare?(settings: S, maker: { agent: string; cwd: string }): Promise<Needs & { settings?: S }>;
  /** Looks once: when the job is made, by its clock, and perhaps when claw starts. If it throws, that counts as a failed run. */
  check?(settings: S, request: CheckRequest): CheckResult | Promise<CheckResult>;
}

export interface ActionDeclaration {
  description: string;
  /** The keys of `run`, apart from `action`. */
  settings?: Schema;
  /** It does no harm to run it again after claw was killed in the middle. Any other run is then `interrupted`. */
  repeatable?: boolean;
}

export interface ActionRequest extends Pick<Firing, 'event' | 'note'> {
  turn: Turn;
  dueAt: number;
}

export interface ActionResult {
  /** What to send to the job's destination, if anything, or why it failed. */
  text: string;
  /** The message's id in the outbox, where a second one with it is ignored. */
  id?: string;
  failed?: boolean;
  /** It failed, and may be partly done, so it is not tried again. */
  partlyDone?: boolean;
  /** The text holds something that is not the owner's word. */
  untrusted?: boolean;
}

/** One that throws has failed, and is tried again. One that returns nothing has finished the turn itself. */
export type Action<S = Settings> = (
  settings: S,
  request: ActionRequest,
) => ActionResult | undefined | Promise<ActionResult | undefined>;

/** Its plugin is started only if it has jobs in the table, or the conditions hold for some agent. */
export interface JobSourceDeclaration extends Conditions {
  /** Where its jobs are changed, to follow "It is written in", such as `` `hooks` in config.yaml ``. */
  writtenIn: string;
}

/** Jobs that are written somewhere else. They are read when the gateway starts, and before jobs are listed. */
export interface JobSource {
  /** All of its jobs. If it throws, those in the table stay as they are. */
  list(): Job[] | Promise<Job[]>;
  /** Called before one of its jobs is paused or resumed. Throwing refuses. */
  setPaused?(id: string, paused: boolean): void | Promise<void>;
  /** Without it, its jobs can be removed only where they are written. */
  remove?(id: string): void | Promise<void>;
}

declare module '@claw/core' {
  interface Points<D> {
    triggers: { declaration: TriggerDeclaration; value: Trigger<Shape<D, 'settings'>> };
    actions: { declaration: ActionDeclaration; value: Action<Shape<D, 'settings'>> };
    jobSources: { declaration: JobSourceDeclaration; value: JobSource };
  }
}
