import { join } from 'node:path';
import type { Conversation, ConversationSpec, Host, Store } from '@claw/core';

/** The table of conversations, and where the folders of each lie. */
export class Conversations {
  readonly #store: Store;
  readonly #host: Host;

  constructor(store: Store, host: Host) {
    this.#store = store;
    this.#host = host;
  }

  get(id: string): Conversation | undefined {
    const sql = 'SELECT spec, folder FROM history_conversations WHERE id = ?';
    const row = this.#store.get<{ spec: string; folder: string }>(sql, id);
    if (!row) return undefined;
    const { home } = this.#host;
    const spec = this.#store.fromJson<Conversation>(row.spec);
    const usual =
      spec.audience === 'private' ? this.#host.agentDir(spec.agent) : join(home, 'shared', row.folder);
    return {
      ...spec,
      workspace: spec.profile?.workspace ?? usual,
      filesDir: join(home, 'files', row.folder),
    };
  }

  open(spec: ConversationSpec): Conversation {
    const existing = this.get(spec.id);
    if (existing) return existing;
    const store = this.#store;
    const json = store.toJson({ ...spec, kind: spec.kind ?? 'chat' });
    store.transaction(() => {
      store.run('INSERT INTO history_conversations (id, spec) VALUES (?, ?)', spec.id, json);
      nameFolders(store, spec.id);
    });
    return this.get(spec.id)!;
  }
}

/**
 * The number keeps folders apart, and the rest helps a person find one. The name is stored, since messages name the
 * files in the folder and the id changes with the agent's name.
 */
export function nameFolders(store: Store, id: string): void {
  const sql = `UPDATE history_conversations SET folder = number || '-' || ? WHERE id = ?`;
  store.run(sql, id.replaceAll(/[^\w-]+/g, '-').slice(0, 60), id);
}
