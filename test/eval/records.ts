import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';

export interface Usage {
  modelCalls: number;
  /** Input, cached or not, and output. */
  tokens: number;
}

/** Reads the database of a running claw. */
export class Records {
  readonly #database: DatabaseSync;

  constructor(clawHome: string) {
    this.#database = new DatabaseSync(join(clawHome, 'state/claw.sqlite'), {
      readOnly: true,
      timeout: 10_000,
    });
  }

  /** No turn runs or waits, no subagent owes a result, and nothing is left to deliver. */
  isIdle(): boolean {
    const unfinishedWork = [
      ['inbox_inputs', 'outcome IS NULL OR untold'],
      ['subagents', 'debt IS NOT NULL'],
      ['outbox_outputs', "status = 'pending' AND channel = 'web'"],
    ] as const;
    // One statement, since work passes from table to table.
    const counts = unfinishedWork
      .filter(([table]) => this.#has(table))
      .map(([table, condition]) => `(SELECT count(*) FROM ${table} WHERE ${condition})`);
    return this.#number(`SELECT ${counts.join(' + ')}`) === 0;
  }

  usage(): Usage {
    if (!this.#has('spending')) return { modelCalls: 0, tokens: 0 };
    return {
      modelCalls: this.#number('SELECT total(calls) FROM spending'),
      tokens: this.#number('SELECT total(input + output) FROM spending'),
    };
  }

  subagents(): number {
    return this.#has('subagents') ? this.#number('SELECT count(*) FROM subagents') : 0;
  }

  close(): void {
    this.#database.close();
  }

  /** A plugin makes its tables when it is first used. */
  #has(table: string): boolean {
    return this.#number(`SELECT count(*) FROM sqlite_schema WHERE name = '${table}'`) > 0;
  }

  #number(query: string): number {
    return Number(Object.values(this.#database.prepare(query).get()!)[0]);
  }
}
