import type { Script } from './errands.ts';

/** One entry of a manifest's `crons`. It has a `script` or a `message`, never both. */
export interface FleetJob {
  name: string;
  cron: string;
  /** The IANA zone in which `cron` is read. */
  timeZone: string;
  /** With absolute paths into the deployed copy. */
  script?: Script;
  /** The text of an isolated agent turn. */
  message?: string;
}

/** An agent as it was last deployed from its source folder. */
export interface DeployedAgent {
  id: string;
  displayName: string;
  workspace: string;
  /** The key under `channels` of its own bot. */
  channel?: string;
  jobs: FleetJob[];
}

export interface Fleet {
  /** In the order of their ids. */
  agents(): DeployedAgent[];
}
