// The part of an import that runs in the process that holds the home. Every operation can be repeated.
import type {
  Address,
  Clock,
  Context,
  ConversationSpec,
  Errand,
  MemoryBudget,
  Message,
  Store,
} from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { need } from '@claw/core/lib/system';
import type manifest from './manifest.ts';

export type Ctx = Context<typeof manifest>;

/** A mark stands for one thing that was imported, so that it is not imported again after you remove it. */
const MIGRATIONS = ['CREATE TABLE import_marks (mark TEXT PRIMARY KEY) STRICT, WITHOUT ROWID'];

export interface PastMessage {
  mark: string;
  conversation: ConversationSpec;
  turn: string;
  at: number;
  message: Message;
}

export interface NewJob extends Pick<Errand, 'kind' | 'text' | 'limits'> {
  id: string;
  agent: string;
  clock: Clock;
  timeZone: string;
  paused: boolean;
  /** The channel on which the owner would like to hear of it. */
  channel?: string;
}

export interface Request {
  name: keyof Keeper;
  args: unknown[];
}

export async function serve(ctx: Ctx, { name, args }: Request): Promise<unknown> {
  const store = await need(ctx, 'store');
  store.migrate('import', MIGRATIONS);
  const keeper = new Keeper(ctx, store);
  return Reflect.apply(keeper[name], keeper, args);
}

export class Keeper {
  readonly #ctx: Ctx;
  readonly #store: Store;

  constructor(ctx: Ctx, store: Store) {
    this.#ctx = ctx;
    this.#store = store;
  }

  /** The next page of marks, in order. */
  marks(after: string): string[] {
    const sql = 'SELECT mark FROM import_marks WHERE mark > ? ORDER BY mark LIMIT 20000';
    return this.#store.all<{ mark: string }>(sql, after).map(({ mark }) => mark);
  }

  mark(marks: string[]): void {
    this.#store.transaction(() => marks.forEach((mark) => this.#isNew(mark)));
  }

  /** Messages and their marks commit together. */
  async append(messages: PastMessage[]): Promise<void> {
    const history = await need(this.#ctx, 'history');
    this.#store.transaction(() => {
      let open = '';
      for (const { mark, conversation, turn, at, message } of messages) {
        if (!this.#isNew(mark)) continue;
        if (conversation.id !== open) open = history.open(conversation).id;
        history.append(open, turn, message, at);
      }
    });
  }

  async standing(address: Address): Promise<'owner' | 'admitted' | 'stranger'> {
    const chat = await need(this.#ctx, 'chat');
    if (chat.ownerChats().some(({ to }) => to.channel === address.channel && to.chat === address.chat))
      return 'owner';
    return chat.admits(address) ? 'admitted' : 'stranger';
  }

  /** A job that has the id already stays as it is. */
  async addJob({ id, agent, clock, timeZone, paused, channel, kind, text, limits }: NewJob): Promise<void> {
    const jobs = await need(this.#ctx, 'jobs');
    if (jobs.get(id)) return;
    const when = { trigger: 'clock', ...('cron' in clock ? { cron: clock.cron } : clock) };
    const turn = { action: 'turn', text, context: kind === 'main' ? kind : undefined };
    const run = kind === 'reminder' ? { action: kind, text } : turn;
    const to = (await need(this.#ctx, 'chat')).preferredAddress(agent, channel);
    jobs.save({ id, agent, when, run, to, timeZone, paused, rights: { limits } });
  }

  async budgets(agent: string): Promise<MemoryBudget[]> {
    return (await this.#ctx.find('memory'))?.budgets?.(agent) ?? [];
  }

  /** What the skill in a folder asks for, or why claw will not run it. */
  async review(folder: string): Promise<string> {
    const skills = await need(this.#ctx, 'skills');
    return skills.requested(folder).then((request) => skills.describe(request), messageOf);
  }

  #isNew(mark: string): boolean {
    return this.#store.run('INSERT OR IGNORE INTO import_marks VALUES (?)', mark).changes > 0;
  }
}
