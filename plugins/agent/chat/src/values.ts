import type { Store } from '@claw/core';

/** Durable strings by key, in one scope. */
export class StoredValues {
  readonly #store: Store;
  readonly #scope: string;

  constructor(store: Store, scope: string) {
    this.#store = store;
    this.#scope = scope;
  }

  get(key: string): string | undefined {
    const sql = 'SELECT value FROM chat_values WHERE scope = ? AND key = ?';
    return this.#store.get<{ value: string }>(sql, this.#scope, key)?.value;
  }

  keys(): string[] {
    const sql = 'SELECT key FROM chat_values WHERE scope = ?';
    return this.#store.all<{ key: string }>(sql, this.#scope).map(({ key }) => key);
  }

  delete(key: string): void {
    this.#store.run('DELETE FROM chat_values WHERE scope = ? AND key = ?', this.#scope, key);
  }

  set(key: string, value: string): void {
    this.#store.run('INSERT OR REPLACE INTO chat_values VALUES (?, ?, ?)', this.#scope, key, value);
  }
}
