export type SqlValue = string | number | bigint | Uint8Array | null;

/** SQL, or code that uses the store. */
export type Migration = string | (() => void);

/** One SQLite file, synced on every commit. A plugin touches only its own tables. */
export interface Store {
  /**
   * Brings the tables of `owner` up to date. Each step runs once, and the number of steps is
   * the format's version: append steps and never edit one. Throws if the stored format is newer. In a step,
   * `relative_paths(column)` turns JSON or a bare path that was stored without `toJson` into what that writes.
   */
  migrate(owner: string, steps: readonly Migration[]): void;
  /**
   * Runs `work` in a transaction if the store has gone back, by a restore or a repair, since `owner` last asked.
   * What it has as unfinished may have been done since, so this is the place to give that up. Row ids will be used
   * again, so drop any cache that holds them.
   */
  onRestore(owner: string, work: () => void): void;
  /**
   * Runs `work` in a transaction if the home is not where `owner` last saw it. Paths that were stored with
   * `toJson` follow a move by themselves, so this is for those that are kept elsewhere.
   */
  onMove(owner: string, work: (from: string, to: string) => void): void;

  /**
   * JSON in which the paths inside the home are relative to it, so that they hold after it has moved. That is each
   * string that begins with the home, and any mention of a file that claw keeps for a conversation.
   */
  toJson(value: unknown): string;
  /** Reads what `toJson` wrote. */
  fromJson<Value>(json: string): Value;

  run(sql: string, ...values: SqlValue[]): { changes: number; id: number };
  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined;
  all<Row>(sql: string, ...values: SqlValue[]): Row[];
  iterate<Row>(sql: string, ...values: SqlValue[]): Iterable<Row>;

  /** Commits all that `work` writes, through any service, or none of it. Calls may nest. */
  transaction<Result>(work: () => Result): Result;
  /**
   * A transaction that runs a moment later and shares its commit with the others that wait, so that busy
   * conversations share a sync. It resolves once committed. If `work` throws, only its own writes are undone.
   */
  batch<Result>(work: () => Result): Promise<Result>;
  /** Runs `effect` once the open transaction commits, or now when none is open. What it throws is only logged. */
  afterCommit(effect: () => void): void;
}
