declare module '@claw/core' {
  interface Services {
    fleet: Fleet;
  }
}

/** An agent as it was last deployed from its source folder. Its jobs are those of the source `fleet` in `Jobs`. */
export interface DeployedAgent {
  id: string;
  displayName: string;
  source: string;
  /** With links resolved. */
  workspace: string;
  /** The key under `channels` of its own bot. */
  channel?: string;
}

export interface Fleet {
  /** In the order of their ids. */
  agents(): DeployedAgent[];
}
