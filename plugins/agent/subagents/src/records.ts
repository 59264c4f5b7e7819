import type { Address, Limits, SqlValue, Store } from '@claw/core';

const MIGRATIONS = [
  `CREATE TABLE subagents (
     id TEXT PRIMARY KEY, parent TEXT NOT NULL, label TEXT NOT NULL, confined INTEGER NOT NULL, debt TEXT
   ) STRICT;
   CREATE INDEX subagents_by_parent ON subagents (parent);
   CREATE INDEX subagents_owing ON subagents (parent) WHERE debt IS NOT NULL;`,
  'UPDATE subagents SET debt = relative_paths(debt)',
];

/** A result that the parent has yet to get. The result itself is in the receipts of the subagent's inputs. */
export interface PendingResult {
  /** The first input that the result covers. */
  since: string;
  replyTo?: Address;
  /** The ceiling on the turn that reads the result. */
  limits?: Limits;
  /** The task that the result goes on with. */
  partOf?: string;
  /** The work was called off, so the result must not start a turn of the model. */
  quiet?: boolean;
}

export interface Subagent {
  /** Also the id of its conversation. */
  id: string;
  parent: string;
  label: string;
  confined: boolean;
  pending?: PendingResult;
}

interface Row extends Pick<Subagent, 'id' | 'parent' | 'label'> {
  confined: number;
  debt: string | null;
}

/** The plugin's table. */
export class SubagentRecords {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    store.migrate('subagents', MIGRATIONS);
  }

  add({ id, parent, label, confined }: Subagent): void {
    this.#store.run('INSERT INTO subagents VALUES (?, ?, ?, ?, NULL)', id, parent, label, Number(confined));
  }

  setPendingResult(id: string, pending: PendingResult | undefined): void {
    this.#store.run(
      'UPDATE subagents SET debt = ? WHERE id = ?',
      pending ? this.#store.toJson(pending) : null,
      id,
    );
  }

  get(id: string): Subagent | undefined {
    return this.#select('id = ?', id)[0];
  }

  /** Another conversation's subagent is no different from one that does not exist. */
  getChild(parent: string, id: string): Subagent {
    const subagent = this.get(id.trim().toLowerCase());
    if (subagent?.parent === parent) return subagent;
    throw new Error(`This conversation has no subagent "${id}". List them to see their ids.`);
  }

  /** Newest first. */
  latest(parent: string, limit: number): Subagent[] {
    return this.#select('parent = ? ORDER BY debt IS NULL, rowid DESC LIMIT ?', parent, limit);
  }

  /** Oldest first. */
  unreported(parent: string): Subagent[] {
    return this.#select('parent = ? AND debt IS NOT NULL ORDER BY rowid', parent);
  }

  parentsWithPendingResults(): string[] {
    const sql = 'SELECT DISTINCT parent FROM subagents WHERE debt IS NOT NULL';
    return this.#store.all<{ parent: string }>(sql).map(({ parent }) => parent);
  }

  #select(where: string, ...values: SqlValue[]): Subagent[] {
    return this.#store.all<Row>(`SELECT * FROM subagents WHERE ${where}`, ...values).map((row) => ({
      ...row,
      confined: !!row.confined,
      pending: row.debt ? this.#store.fromJson(row.debt) : undefined,
    }));
  }
}
