import { hash, randomBytes, randomUUID } from 'node:crypto';
import type { Store } from '@claw/core';
import type { SessionInfo } from './protocol.ts';

const LINK_MINUTES = 5;
export const LINK_TERMS = `It works once, within ${LINK_MINUTES} minutes.`;
export const SESSION_MS = 30 * 86_400_000;
const LINK_MS = LINK_MINUTES * 60_000;
/** What was made further in the future than this was made under a wrong clock, and would last too long. */
const SKEW_MS = 60_000;
const LASTS = `(? - created_at BETWEEN ${-SKEW_MS} AND ${SESSION_MS - 1})`;

/**
 * A session needs both halves. A browser sends its cookies to every port of a host, and so to any server that
 * the agent runs there. The key is kept in the page's storage, which belongs to one port.
 */
export interface Proof {
  cookie: string;
  key: string;
}

const random = (): string => randomBytes(24).toString('hex');
const digest = (...secrets: string[]): string => hash('sha256', JSON.stringify(secrets));

/** One-time codes, and the sessions that they are exchanged for. */
export class Sessions {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  newCode(): string {
    const [code, now] = [random(), Date.now()];
    this.#store.transaction(() => {
      this.#store.run('DELETE FROM web_links WHERE expires_at <= ?', now);
      this.#store.run(`DELETE FROM web_sessions WHERE NOT ${LASTS}`, now);
      this.#store.run('INSERT INTO web_links VALUES (?, ?)', digest(code), now + LINK_MS);
    });
    return code;
  }

  /** Uses the code up. Returns nothing if it is unknown, used or too old. */
  begin(code: string, browser: string): Proof | undefined {
    return this.#store.transaction(() => {
      const sql = 'DELETE FROM web_links WHERE code = ? AND expires_at - ? BETWEEN 1 AND ?';
      if (this.#store.run(sql, digest(code), Date.now(), LINK_MS + SKEW_MS).changes === 0) return undefined;
      const [cookie, key] = [random(), random()];
      const row = [randomUUID(), digest(cookie, key), browser, Date.now()];
      this.#store.run('INSERT INTO web_sessions VALUES (?, ?, ?, ?)', ...row);
      return { cookie, key };
    });
  }

  /** The id of the session, while it lasts. */
  find({ cookie, key }: Proof): string | undefined {
    const sql = `SELECT id FROM web_sessions WHERE proof = ? AND ${LASTS}`;
    return this.#store.get<{ id: string }>(sql, digest(cookie, key), Date.now())?.id;
  }

  list(): Omit<SessionInfo, 'current'>[] {
    const sql = `SELECT id, browser, created_at AS createdAt FROM web_sessions WHERE ${LASTS} ORDER BY 3 DESC`;
    return this.#store.all(sql, Date.now());
  }

  end(id: string): void {
    this.#store.run('DELETE FROM web_sessions WHERE id = ?', id);
  }

  voidLinks(): void {
    this.#store.run('DELETE FROM web_links');
  }

  /** Returns how many there were. */
  endAll(): number {
    return this.#store.transaction(() => {
      this.voidLinks();
      return this.#store.run('DELETE FROM web_sessions').changes;
    });
  }
}
