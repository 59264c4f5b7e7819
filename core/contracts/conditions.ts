/**
 * What a contribution waits for. Until all of it holds, the contribution is left out of a turn, and its
 * plugin is not started for it.
 */
export interface Conditions {
  /** A dotted path that config.yaml sets, such as `google.gmail`. */
  ifConfigured?: string;
  /** A path in the conversation's workspace. The agent can make it and remove it. */
  ifExists?: string;
  /** A path in the plugin's own `dataDir()`, in which `{agent}` stands for the agent's name. */
  ifStored?: string;
}
