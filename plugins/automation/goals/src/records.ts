import type { Limits, Origin, SqlValue, Store } from '@claw/core';
import type { Change, Goal } from './machine.ts';
import type { Pace } from './pace.ts';

const MIGRATIONS = [
  `CREATE TABLE goals_current (agent TEXT PRIMARY KEY, binding TEXT NOT NULL) STRICT;
   CREATE TABLE goals_history (seq INTEGER PRIMARY KEY, agent TEXT NOT NULL, revision TEXT NOT NULL) STRICT;
   CREATE INDEX goals_history_by_agent ON goals_history (agent, seq);
   CREATE TABLE goals_delegations (subagent TEXT PRIMARY KEY, goal TEXT NOT NULL, tasks TEXT NOT NULL) STRICT;`,
  'UPDATE goals_current SET binding = relative_paths(binding); UPDATE goals_history SET revision = relative_paths(revision)',
];

/** An agent's current goal, with what the host keeps about it. */
export interface Binding {
  agent: string;
  /** The topic in which the work goes on. */
  conversation: string;
  /** The turn in another topic that last changed the goal. The work waits for it and its subagents. */
  directedBy?: { conversation: string; turn: string };
  goal: Goal;
  pace: Pace;
  /** The ceiling on its reminders, if the turn that made it was limited. */
  limits?: Limits;
}

export interface Revision {
  action: Change['action'];
  origin: Origin;
  byOwner: boolean;
  goal: Goal;
}

/** The plugin's tables. */
export class Records {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    store.migrate('goals', MIGRATIONS);
  }

  current(agent: string): Binding | undefined {
    return this.#select<Binding>('binding AS json FROM goals_current WHERE agent = ?', agent)[0];
  }

  all(): Binding[] {
    return this.#select('binding AS json FROM goals_current');
  }

  /** A cleared goal frees the agent's slot. */
  save(binding: Binding): void {
    const { agent, goal } = binding;
    if (goal.state === 'cleared') this.#store.run('DELETE FROM goals_current WHERE agent = ?', agent);
    else
      this.#store.run(
        'INSERT OR REPLACE INTO goals_current VALUES (?, ?)',
        agent,
        this.#store.toJson(binding),
      );
  }

  amend(agent: string, change: Partial<Binding>): void {
    this.save({ ...this.current(agent)!, ...change });
  }

  record(agent: string, revision: Revision): void {
    const sql = 'INSERT INTO goals_history (agent, revision) VALUES (?, ?)';
    this.#store.run(sql, agent, this.#store.toJson(revision));
  }

  /** The latest revisions of all the agent's goals, oldest first. */
  history(agent: string, limit: number): Revision[] {
    const sql = 'revision AS json FROM goals_history WHERE agent = ? ORDER BY seq DESC LIMIT ?';
    return this.#select<Revision>(sql, agent, limit).toReversed();
  }

  delegate(subagent: string, goal: string, tasks: string[]): void {
    this.#store.run(
      'INSERT INTO goals_delegations VALUES (?, ?, ?)',
      subagent,
      goal,
      this.#store.toJson(tasks),
    );
  }

  delegated(subagent: string, goal: string): string[] | undefined {
    const sql = 'tasks AS json FROM goals_delegations WHERE subagent = ? AND goal = ?';
    return this.#select<string[]>(sql, subagent, goal)[0];
  }

  #select<Value>(sql: string, ...values: SqlValue[]): Value[] {
    return this.#store
      .all<{ json: string }>(`SELECT ${sql}`, ...values)
      .map(({ json }) => this.#store.fromJson(json));
  }
}
