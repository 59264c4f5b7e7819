import { hash } from 'node:crypto';
import type { Store } from '@claw/core';
import { DAY_MS } from '@claw/core/lib';

const MAX_LINK_AGE_MS = 30 * DAY_MS;
/** @limit The links that a conversation remembers having been shown. */
const MAX_CONVERSATION_LINKS = 10_000;

/** The URLs that the web has shown to each conversation. They outlast compaction and restarts. */
export class ShownLinks {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  add(conversation: string, urls: URL[]): void {
    if (urls.length === 0) return;
    const now = Date.now();
    this.#store.transaction(() => {
      for (const href of new Set(urls.flatMap(spellingsOf))) {
        this.#store.run(
          'INSERT OR REPLACE INTO policy_links VALUES (?, ?, ?)',
          conversation,
          digest(href),
          now,
        );
      }
      const stale = 'DELETE FROM policy_links WHERE at < ? AND conversation != ?';
      this.#store.run(stale, now - MAX_LINK_AGE_MS, conversation);
      this.#store.run(
        `DELETE FROM policy_links WHERE conversation = ?1 AND digest IN
           (SELECT digest FROM policy_links WHERE conversation = ?1 ORDER BY at DESC LIMIT -1 OFFSET ?2)`,
        conversation,
        MAX_CONVERSATION_LINKS,
      );
    });
  }

  has(conversation: string, { href }: URL): boolean {
    const sql = 'SELECT 1 FROM policy_links WHERE conversation = ? AND digest = ?';
    return !!this.#store.get(sql, conversation, digest(href));
  }
}

/** A fragment may be left off, but not added: a page's script can read it. */
export function spellingsOf({ href }: URL): string[] {
  return [href, href.split('#')[0]!];
}

function digest(href: string): Uint8Array {
  return hash('sha256', href, 'buffer').subarray(0, 16);
}
