/** An agent's change of name. A removal is a change to a hidden name, which is no agent's. */
export interface AgentRename {
  readonly from: string;
  readonly to: string;
  readonly isRemoval: boolean;
  /** What the agent's name, or the id of one of its conversations, becomes. Any other text stays as it is. */
  name(text: string): string;
  /**
   * Applies `name` to columns of one of your tables. `COLUMN.KEY` is a field of a JSON column. A table that has not
   * been made yet is passed over.
   */
  moveNames(table: string, ...columns: string[]): void;
  /** Makes the paths into the workspace follow it, in columns that were written with `Store.toJson`. */
  movePaths(table: string, ...columns: string[]): void;
  /** Moves a file or a folder of yours, if there is one, and moves it back if the rename fails. */
  moveFile(from: string, to: string): void;
  /** Tells the owner of something that is left for them to do. */
  advise(text: string): void;
}

declare module '@claw/core' {
  interface Points<D> {
    /**
     * Moves what a plugin keeps under an agent's name. All contributions run in one transaction, and one that throws
     * refuses the rename. After a crash they run again. The plugins are restarted afterwards.
     */
    agentRenames: { declaration: object; value: (rename: AgentRename) => void };
  }
}
