// Unattended work is one idea, a job: when (a trigger), do (an action), tell (a destination).
import type {
  Address,
  Clock,
  Conditions,
  DeliveryStatus,
  Folder,
  Limits,
  Origin,
  Receipt,
  Rights,
  Schema,
  Shape,
  Turn,
  TurnInfo,
} from '@claw/core';

type Settings = Record<string, unknown>;

/**
 * A trigger's name and settings. At most one of `at`, `everyMs` and `cron` is the job's clock: the `clock` trigger
 * runs the job at those times, and any other is checked at them. A job with no clock waits for `Jobs.fire`.
 */
export interface When extends Settings {
  trigger: string;
  at?: number;
  everyMs?: number;
  /** Five fields, or a nickname such as `@daily`, read in the job's `timeZone`. */
  cron?: string;
}

/** An action's name and settings. */
export interface Task extends Settings {
  action: string;
  /** What it says or is told to do. Listings show it. */
  text?: string;
}

/** The owner's private chat with the agent, looked up at each run: the one on this channel, or else their first. */
export interface OwnerChat {
  owner: true;
  channel?: string;
}

/** Whose job it is. One without these is the owner's, and has the agent's usual rights. */
export interface JobRights {
  /** The default is `automatic`. */
  origin?: Exclude<Origin, 'owner'>;
  /** The rights of the turn that made it. It also loses whatever the agent loses. */
  limits?: Limits;
  /** Its text was written in an exposed context. */
  untrusted?: boolean;
}

export interface Job {
  /** No id that a person or an agent chooses has a colon, so a source's ids should have one. */
  id: string;
  agent: string;
  when: When;
  run: Task;
  /** Without it, what a run has to say is only kept in its record. */
  to?: Address | OwnerChat;
  rights?: JobRights;
  /** What listings, notices and questions call it, such as `the heartbeat`. The default is its text. */
  title?: string;
  /** The IANA zone of its `cron`, in which its times are shown too. The default is the machine's. */
  timeZone?: string;
  /** The conversation that it is done for. The default is the owner's with the agent. */
  conversation?: string;
  /** Its runs happen in the conversation `AGENT/NAME`, and `scratch` keeps no history there. The default is `job/ID`. */
  runsIn?: { name: string; scratch?: boolean };
  paused?: boolean;
  /** A run that is later than this is missed. The default is an hour. */
  graceMs?: number;
  /** How many times a run is tried before the owner is told. The default is 3. */
  attempts?: number;
  /** Its failures are only recorded. */
  muted?: boolean;
  /** Who follows its clock: the gateway, which is the default, the user's crontab, or whichever is first. */
  driver?: 'gateway' | 'cron' | 'both';
  /** When it is first due, in place of the next time on its clock. It counts only when the job is new. */
  firstDueAt?: number;
  /** The `jobSources` contribution that wrote it. `Jobs.sync` sets it. */
  source?: string;
}

export interface ListedJob extends Job {
  clock?: Clock;
  /** When it next runs or is checked. */
  nextAt?: number;
  running: boolean;
  /** How many of its latest attempts in a row went wrong. */
  failures: number;
}

/**
 * - `answered`: it did its work.
 * - `failed`: it went wrong. That includes a script that exits with 1 or runs out of time, and a check that throws.
 * - `blocked`: it came to an end, but was refused something on the way.
 * - `interrupted`: claw itself stopped in the middle of it.
 * - `missed`: it came due while claw was not running.
 */
export type RunStatus = Receipt['status'] | 'blocked' | 'missed';

export interface JobRun {
  /** The id of its input and its turn. A run that never began has none. */
  input?: string;
  dueAt: number;
  status: RunStatus;
  /** The worst among its messages, or `none` when it sent nothing. */
  delivery: DeliveryStatus | 'none';
  /** What it said, or why it or its delivery went wrong. It may quote pages and scripts. */
  detail: string;
}

/** One occasion to run a job. */
export interface Firing {
  /** The id of the run's input, so unique in the home. A second firing with it runs nothing. */
  id?: string;
  /** JSON. A script reads it on its input, and the agent is shown it as data that it must not obey. */
  event?: unknown;
  /** Your own words for the agent, put before the event. */
  note?: string;
  /** A stranger may have written the event, so the run has only the `externalTools`. */
  external?: boolean;
  /** The event holds nothing but the owner's words and claw's, so it does not expose the run's context. */
  trusted?: boolean;
  /** Runs it for this agent in place of the job's own. */
  agent?: string;
  /** Runs it at once, even while the gateway drains. */
  urgent?: boolean;
}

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
  /** The time on its clock that this check is for. A check that is late is made once. */
  dueAt: number;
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
  /** Looks once, when the job is made and then by its clock. If it throws, that counts as a failed run. */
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

/** A program whose last line of output is a JSON object with a `status`. */
export interface Script {
  /** The program and its arguments. Nothing is expanded but a leading `~/`. */
  argv: string[];
  /** What alerts call it. The default is its command line. */
  name?: string;
  /** The default is the workspace. */
  cwd?: string;
  /** The default is 120. */
  timeoutSeconds?: number;
  /** What it reads on its standard input. */
  stdin?: string;
  /** Set over the variables that every script gets. It is no place for a secret. */
  env?: Record<string, string>;
  /** The owner set it up, so it runs outside the sandbox, unless it names something that an agent can write. */
  owners?: boolean;
  /** The names of the secrets in its environment. It gets them only outside the sandbox. */
  secrets?: string[];
  /** It is only being checked: it has this folder for a workspace, and its callbacks send nothing and call no model. */
  rehearsal?: { workspace: string };
}

/** A time-out, a crash and unreadable output are all an `error`. */
export interface ScriptResult {
  status: 'ok' | 'degraded' | 'error';
  /** What to tell a person, unless the status is `ok`. */
  alert: string;
  /** The object that it printed, if it printed one. */
  output?: Record<string, unknown>;
  /** It did not exit with 0 and a status, as the contract asks even of a script that fails. */
  breach?: boolean;
}

/** A file of code that a job runs and an agent can write. */
export interface Pin {
  path: string;
  digest: string;
  /** Its path and text, for the owner to read. */
  shown: string;
}

/** The one table of jobs. A job never overlaps itself. */
export interface Jobs {
  /** Brings the jobs of every source up to date. */
  refresh(): Promise<void>;
  /** The table as it stands. */
  list(): ListedJob[];
  get(id: string): ListedJob | undefined;
  /** Its latest runs, newest first. They outlast the job. */
  runs(id: string): JobRun[];

  /**
   * Adds the job, or replaces the one with its id, which keeps its place on an unchanged clock. Throws if it can
   * never run. Code that is not among `pins` is pinned at its first run. `checked` is the result of its first `check`.
   */
  save(job: Job, approved?: { pins?: Pin[]; checked?: CheckResult }): void;
  /** Throws, naming the place, if the job is written in a source and so cannot be saved here. */
  checkEditable(id: string): void;
  /**
   * Makes these the jobs of `source`, and writes nothing if they are already. Each keeps its runs and its place on an
   * unchanged clock, and stays paused unless it sets `paused` itself.
   */
  sync(source: string, jobs: Job[]): void;
  /** A job that is resumed makes up for nothing. */
  setPaused(id: string, paused: boolean): Promise<void>;
  remove(id: string): Promise<void>;

  /**
   * Commits a run, behind any that the job has under way, and returns its input's id. A paused job returns nothing.
   * Throws as `Inbox.accept` does when too many wait.
   */
  fire(id: string, firing?: Firing): { input: string; duplicate: boolean } | undefined;
  /**
   * Runs the job by hand, paused or not, with no retry and no notice of a failure. Returns the input's id, which may be
   * given. Throws, with the code `JOB_RUNNING`, if another run is under way.
   */
  run(id: string, input?: string): string;
  /**
   * For a driver other than the gateway: makes the run that the job's clock has for `dueAt`. If either driver has
   * made it already, that one's input is returned. A job that is paused or running returns nothing.
   */
  runDue(id: string, dueAt: number): string | undefined;
  /** Resolves when the run has ended and any notice is posted, or with an unfinished run when claw stops first. */
  ended(input: string): Promise<JobRun & { reply?: string }>;
  /** What a job that an agent made may reach now. The owner's own job has nothing to keep to. */
  rightsOf(job: Job): Promise<Rights | undefined>;
  /** Why no job would run by its clock now, if none would. */
  clockProblem(): Promise<string | undefined>;
  /** Has the job's trigger take a first look, if it is one that is checked. It stores nothing. */
  check(job: Job): Promise<CheckResult | undefined>;
  /** Resolves when the home's one clock shows this time, which takes a gateway. Rejects when `signal` aborts. */
  sleepUntil(at: number, signal: AbortSignal): Promise<void>;

  /**
   * The code that the job would run, as it is now, where an agent can write it or in `alsoWritable`. If it differs at a
   * run, the owner is asked.
   */
  pinsOf(job: Job, alsoWritable?: string[]): Promise<Pin[]>;
  /** Runs a script under the turn's rights. It rejects only when the turn is stopped. */
  runScript(turn: TurnInfo, script: Script): Promise<ScriptResult>;
}

declare module '@claw/core' {
  interface Services {
    jobs: Jobs;
  }
  interface Points<D> {
    triggers: { declaration: TriggerDeclaration; value: Trigger<Shape<D, 'settings'>> };
    actions: { declaration: ActionDeclaration; value: Action<Shape<D, 'settings'>> };
    jobSources: { declaration: JobSourceDeclaration; value: JobSource };
  }
}
