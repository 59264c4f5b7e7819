import type { Clock, Limits } from '@claw/core';
import type { ClockText } from '@claw/core/lib/schedule';

export interface FileSource extends FolderSettings {
  id: string;
  type: 'file';
  every: string;
}

export interface ScheduleSource extends ClockText {
  id: string;
  type: 'schedule';
  timeZone: string;
}

export interface HttpSource {
  id: string;
  type: 'http';
  url: string;
  every: string;
}

export type Source = FileSource | ScheduleSource | HttpSource;

export interface Detector {
  id: string;
  type: 'file.change' | 'schedule.due' | 'page.change' | 'feed.entry';
  source: string;
  selector?: string;
}

export interface Handler {
  id: string;
  type: 'agent';
  agent: string;
  instruction: string;
}

export interface Definition {
  version: 1;
  name: string;
  sources: Source[];
  detectors: Detector[];
  handlers: Handler[];
  routes: { detector: string; handler: string; events?: string[] }[];
}

export interface FolderSettings {
  /** Once it is checked: absolute, with links resolved. */
  root: string;
  include: string[];
  exclude: string[];
}

/** What is looked at: one of this plugin's triggers, with its settings. */
export type Target =
  | ({ trigger: 'file' } & FolderSettings)
  | { trigger: 'page'; url: string; selector?: string }
  | { trigger: 'feed'; url: string };

/** The agent that started a watch, and the rights that it had then. */
export interface WatchOwner {
  agent: string;
  limits: Limits;
}

/** What a look keeps to. */
export interface Reach {
  /** As in `Rights.hosts`. Nothing means the host of each URL, and any public one that it redirects to. */
  hosts?: string[];
  /** Places that no walk enters. */
  hidden: string[];
}

/** A `schedule` source as it was read when the watch began, so that "in 2h" stays one time. */
export interface Timer {
  clock: Clock;
  /** When its job is first due. */
  dueAt?: number;
}

export interface Watch {
  id: string;
  definition: Definition;
  /** Nothing for the owner's own. */
  maker?: WatchOwner;
  /** The daemon cannot read grants, so it goes by this copy. */
  reach: Reach;
  /** By detector. */
  timers?: Record<string, Timer>;
  /** Its agent's replies are only stored, as they were for every watch of format 2. */
  quiet?: boolean;
  /** Why it is paused, if it is. */
  paused?: string;
}

export interface WatchEvent {
  type: string;
  /** The file that it is about. */
  path?: string;
  [detail: string]: unknown;
}

/** What one look found, and what the next one compares with. The first look finds nothing. */
export interface LookResult<State = unknown> {
  state: State;
  events: WatchEvent[];
}
