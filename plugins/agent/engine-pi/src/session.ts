import { hash } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Attachment } from '@claw/core';
import { DAY_MS } from '@claw/core/lib';
import type { Ctx } from './scope.ts';

export const MIGRATIONS = [
  `CREATE TABLE pi_sessions (
     conversation TEXT PRIMARY KEY, id TEXT NOT NULL, after INTEGER NOT NULL, used_at INTEGER NOT NULL,
     seen INTEGER NOT NULL, paused_turn TEXT
   ) STRICT`,
];
/** @limit How long an unused session of pi is kept. */
const MAX_SESSION_IDLE_MS = 30 * DAY_MS;
/** So that a wrong clock cannot end them all. */
const MIN_KEPT_SESSIONS = 20;

interface Row {
  id: string;
  after: number;
  seen: number;
  paused_turn: string | null;
}

/** pi's session for the current context of one conversation. */
export class PiSession {
  readonly id: string;
  /** The only folder of claw's that pi can write: its settings and its session file. */
  readonly dir: string;
  /** pi has had the messages up to this id. */
  readonly seen: number;
  /** The turn that an earlier process paused between two steps. */
  readonly pausedTurn: string | null;
  readonly #ctx: Ctx;

  /** Opens it, or begins another if the context is new. Earlier and long unused ones are removed. */
  constructor(ctx: Ctx, conversation: string) {
    const [store, history] = [ctx.use('store'), ctx.use('history')];
    const after = history.context(conversation)?.after;
    this.#ctx = ctx;
    const ended = store.all<Row>(
      `DELETE FROM pi_sessions WHERE iif(conversation = ?2, after IS NOT ?3, used_at < ?1 AND conversation NOT IN
         (SELECT conversation FROM pi_sessions ORDER BY used_at DESC LIMIT ${MIN_KEPT_SESSIONS})) RETURNING id`,
      Date.now() - MAX_SESSION_IDLE_MS,
      conversation,
      after ?? null,
    );
    for (const { id } of ended) rmSync(this.#folder(id), { recursive: true, force: true });

    const row = store.get<Row>(
      `INSERT INTO pi_sessions VALUES (?1, ?2, ?3, ?4, ?3, NULL) ON CONFLICT DO UPDATE SET used_at = ?4 RETURNING *`,
      conversation,
      crypto.randomUUID(),
      history.start(conversation),
      Date.now(),
    )!;
    if (after === undefined)
      history.saveContext(conversation, { system: '', sections: {}, tools: [], after: row.after });
    this.id = row.id;
    this.seen = row.seen;
    this.pausedTurn = row.paused_turn;
    this.dir = join(this.#folder(row.id), 'pi');
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
  }

  /** pi ties a file to its working folder, so a home that has moved gets another. */
  file(workspace: string): string {
    return join(this.dir, 'sessions', `${hash('sha256', workspace).slice(0, 16)}.jsonl`);
  }

  markSeen(message: number): void {
    this.#ctx.use('store').run('UPDATE pi_sessions SET seen = ? WHERE id = ?', message, this.id);
  }

  markPaused(turn: string | null): void {
    this.#ctx.use('store').run('UPDATE pi_sessions SET paused_turn = ? WHERE id = ?', turn, this.id);
  }

  /** Providers read images from files. pi sends each again with every call, and it is written once. */
  readonly saveImage = (bytes: Buffer, mime: string): Attachment => {
    const name = hash('sha256', bytes);
    const path = join(this.#folder(this.id), name);
    if (!existsSync(path)) writeFileSync(path, bytes);
    return { name, mime, path };
  };

  /** Under `secret`, because pi writes down what its tools read before claw can mask it. */
  #folder(id: string): string {
    return join(realpathSync(this.#ctx.dataDir()), 'secret', id);
  }
}
