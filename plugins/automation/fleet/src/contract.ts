import type { Script } from '@claw/core';

declare module '@claw/core' {
  interface Services {
    fleet: Fleet;
  }
}

/** One enabled entry of a manifest's `crons`. It has a `script` or a `message`, never both. */
export interface FleetJob {
  /** Letters, digits, `-` and `_`, as an agent's id is. */
  name: string;
  cron: string;
  /** The IANA zone in which `cron` is read. */
  timeZone: string;
  /** With absolute paths into the deployed copy, which change with each deploy. */
  script?: Script;
  /** The text of an isolated agent turn. */
  message?: string;
  /** The key under `channels` of the bot that should deliver for it. The owner may not have paired there. */
  channel?: string;
  /** What it has to say is sent nowhere. */
  silent?: boolean;
}

/** An agent as it was last deployed from its source folder. */
export interface DeployedAgent {
  id: string;
  displayName: string;
  source: string;
  /** With links resolved. */
  workspace: string;
  /** The key under `channels` of its own bot. */
  channel?: string;
  jobs: FleetJob[];
  /** The script that says whether it is well. */
  probe?: Script;
}

/** It does not need the store, so a `local` command can use it. */
export interface Fleet {
  /** In the order of their ids. */
  agents(): DeployedAgent[];
}
