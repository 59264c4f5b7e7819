// The part of an import that runs in the process that holds the home. Every step can be repeated.
import type { Address, Context, ConversationSpec, MemoryBudget, Message, Store } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import type { Job } from '@claw/jobs';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

/** A mark stands for one thing that was imported, so that it is not imported again after you remove it. */
const MIGRATIONS = ['CREATE TABLE import_marks (mark TEXT PRIMARY KEY) STRICT, WITHOUT ROWID'];

export interface PastMessage {
  mark: string;
  conversation: ConversationSpec;
  turn: string;
  at: number;
  message: Message;
}

export interface HomeRequest {
  name: keyof HomeSide;
  args: unknown[];
}

export function serve(ctx: Ctx, { name, args }: HomeRequest): unknown {
  const side = new HomeSide(ctx);
  return Reflect.apply(side[name], side, args);
}

export class HomeSide {
  readonly #ctx: Ctx;
  readonly #store: Store;

  constructor(ctx: Ctx) {
    this.#ctx = ctx;
    this.#store = ctx.use('store');
    this.#store.migrate('import', MIGRATIONS);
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
  append(messages: PastMessage[]): void {
    const history = this.#ctx.use('history');
    this.#store.transaction(() => {
      let open = '';
      for (const { mark, conversation, turn, at, message } of messages) {
        if (!this.#isNew(mark)) continue;
        if (conversation.id !== open) open = history.open(conversation).id;
        history.append(open, turn, message, at);
      }
    });
  }

  standing(address: Address): 'owner' | 'admitted' | 'stranger' {
    const chat = this.#ctx.use('chat');
    if (chat.ownerChats().some(({ to }) => to.channel === address.channel && to.chat === address.chat))
      return 'owner';
    return chat.admits(address) ? 'admitted' : 'stranger';
  }

  /** A job that has the id already stays as it is. */
  addJob(job: Job): void {
    const jobs = this.#ctx.use('jobs');
    if (!jobs.get(job.id)) jobs.save(job);
  }

  async budgets(agent: string): Promise<MemoryBudget[]> {
    return (await this.#ctx.find('memory'))?.budgets?.(agent) ?? [];
  }

  /** What the skill in a folder asks for, or why claw will not run it. */
  async review(folder: string): Promise<string> {
    const skills = await this.#ctx.find('skills');
    if (!skills) return 'The skills plugin is off.';
    return skills.requested(folder).then((request) => skills.describe(request), messageOf);
  }

  #isNew(mark: string): boolean {
    return this.#store.run('INSERT OR IGNORE INTO import_marks VALUES (?)', mark).changes > 0;
  }
}
