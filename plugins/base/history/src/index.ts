import { join } from 'node:path';
import type {
  Context,
  Conversation,
  ConversationSpec,
  History,
  Message,
  ModelContext,
  StoredMessage,
} from '@claw/core';
import { maskedMessage } from '@claw/core/lib/conversation';
import type { Archive } from './archive.ts';
import type manifest from './manifest.ts';
import { KeptFiles } from './retention.ts';

type Row = Omit<StoredMessage, 'message' | 'exposed'> & { message: string; exposed: number };

const MIGRATIONS = [
  `CREATE TABLE history_conversations (
     number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, spec TEXT NOT NULL
   ) STRICT;
   -- A context holds the messages past its "after". It has no prompt until its first turn.
   CREATE TABLE history_contexts (
     conversation TEXT NOT NULL, after INTEGER NOT NULL, prompt TEXT, PRIMARY KEY (conversation, after)
   ) STRICT;
   CREATE TABLE history_messages (
     id INTEGER PRIMARY KEY, conversation TEXT NOT NULL, turn TEXT NOT NULL, at INTEGER NOT NULL,
     message TEXT NOT NULL
   ) STRICT;
   CREATE INDEX history_messages_in_order ON history_messages (conversation, id);`,
  `CREATE TABLE history_scratch (
     id INTEGER PRIMARY KEY, conversation TEXT NOT NULL, turn TEXT NOT NULL, at INTEGER NOT NULL,
     message TEXT NOT NULL
   ) STRICT;`,
  `ALTER TABLE history_messages ADD COLUMN exposed INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE history_scratch ADD COLUMN exposed INTEGER NOT NULL DEFAULT 0;
   -- What the contexts under way have read was not recorded.
   UPDATE history_messages SET exposed = 1 WHERE id IN (SELECT max(id) FROM history_messages GROUP BY conversation);
   UPDATE history_scratch SET exposed = 1;`,
];

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const store = ctx.use('store');
  store.migrate('history', MIGRATIONS);

  function conversation(id: string): Conversation | undefined {
    const sql = 'SELECT number, spec FROM history_conversations WHERE id = ?';
    const row = store.get<{ number: number; spec: string }>(sql, id);
    if (!row) return undefined;
    const spec: ConversationSpec = JSON.parse(row.spec);
    // The number keeps folders apart, and the rest helps a person find one.
    const folder = `${row.number}-${id.replaceAll(/[^\w-]+/g, '-').slice(0, 60)}`;
    const usual = spec.audience === 'private' ? host.agentDir(spec.agent) : join(host.home, 'shared', folder);
    return {
      ...spec,
      workspace: spec.frozen?.workspace ?? usual,
      filesDir: join(host.home, 'files', folder),
    };
  }

  function tableOf(id: string | undefined): string {
    const sql = `SELECT 1 FROM history_conversations WHERE id = ? AND spec ->> 'scratch'`;
    return id !== undefined && store.get(sql, id) ? 'history_scratch' : 'history_messages';
  }

  function latestContext(id: string): { after: number; prompt: string | null } | undefined {
    const sql =
      'SELECT after, prompt FROM history_contexts WHERE conversation = ? ORDER BY after DESC LIMIT 1';
    return store.get(sql, id);
  }

  function setContext(id: string, after: number, prompt: string | null): void {
    store.run('INSERT OR REPLACE INTO history_contexts VALUES (?, ?, ?)', id, after, prompt);
  }

  function* recent(id: string, after: number, before = Number.MAX_SAFE_INTEGER): Iterable<StoredMessage> {
    const rows = store.iterate<Row>(
      `SELECT id, turn, at, message, exposed FROM ${tableOf(id)} WHERE conversation = ? AND id > ? AND id < ? ORDER BY id DESC`,
      id,
      after,
      before,
    );
    for (const row of rows) yield parsed(row);
  }

  /** Each message inherits the mark of the one before it, so the newest speaks for its context. */
  function exposed(id: string): boolean {
    const sql = `SELECT exposed FROM ${tableOf(id)} WHERE conversation = ? AND id > ? ORDER BY id DESC LIMIT 1`;
    return !!store.get<Pick<Row, 'exposed'>>(sql, id, history.start(id))?.exposed;
  }

  const keptFiles = new KeptFiles(ctx);
  const history: History = {
    conversation,
    recent,
    exposed,
    saveFile: (...given) => keptFiles.save(...given),

    open(spec) {
      const existing = conversation(spec.id);
      if (existing) return existing;
      store.run('INSERT INTO history_conversations (id, spec) VALUES (?, ?)', spec.id, JSON.stringify(spec));
      return conversation(spec.id)!;
    },

    context(id): ModelContext | undefined {
      const row = latestContext(id);
      return row?.prompt ? { ...JSON.parse(row.prompt), after: row.after } : undefined;
    },
    saveContext: (id, { after, ...prompt }) => setContext(id, after, JSON.stringify(prompt)),
    start: (id) => latestContext(id)?.after ?? 0,
    reset(id, after) {
      if (conversation(id)?.scratch) {
        store.run('DELETE FROM history_contexts WHERE conversation = ?', id);
        store.run('DELETE FROM history_scratch WHERE conversation = ?', id);
      }
      const [newest] = recent(id, 0);
      setContext(id, after ?? newest?.id ?? 0, null);
    },

    since(after, limit, id) {
      const [only, values] = id === undefined ? ['', []] : ['conversation = ? AND', [id]];
      const sql = `SELECT * FROM ${tableOf(id)} WHERE ${only} id > ? ORDER BY id LIMIT ?`;
      return store
        .all<Row & { conversation: string }>(sql, ...values, after, limit)
        .map((row) => ({ ...parsed(row), conversation: row.conversation }));
    },

    append(id, turn, given, at = Date.now()) {
      const message = maskedMessage(host, given);
      const stored = { turn, at, message, exposed: exposes(message) || exposed(id) };
      const sql = `INSERT INTO ${tableOf(id)} (conversation, turn, at, message, exposed) VALUES (?, ?, ?, ?, ?)`;
      return {
        ...stored,
        id: store.run(sql, id, turn, at, JSON.stringify(message), Number(stored.exposed)).id,
      };
    },
  };
  ctx.provide('history', history);

  const archive = async (): Promise<Archive> => new (await import('./archive.ts')).Archive(store, history);
  ctx.add('panels', 'history', async (request) =>
    (await import('./panel.ts')).panel(store, history, request),
  );
  ctx.add('cli', 'history list', async (run) => (await archive()).list(run));
  ctx.add('cli', 'history show', async (run) => (await archive()).show(run));
  ctx.add('cli', 'history search', async (run) => (await archive()).search(run));
  ctx.add('cli', 'history export', async (run) => (await archive()).export(run));
}

function parsed({ id, turn, at, message, exposed }: Row): StoredMessage {
  return { id, turn, at, message: JSON.parse(message), exposed: exposed === 1 };
}

function exposes(message: Message): boolean {
  if (message.role === 'assistant') return false;
  return !!message.untrusted || (message.role === 'user' && !!message.encloses);
}
