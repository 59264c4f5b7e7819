import type { Context, Contribution, ListenerDeclaration, Receipt } from '@claw/core';
import { conditionsHold } from '@claw/core/lib/conversation';
import type manifest from './manifest.ts';
import type { InputQueue } from './queue.ts';

/** Emits `finished` for each input that ends, and again in the next gateway if this process dies first. */
export class EndingAnnouncer {
  readonly #ctx: Context<typeof manifest>;
  readonly #queue: InputQueue;
  readonly #awaited = new Map<string, PromiseWithResolvers<Receipt>>();
  readonly #telling = new Set<Promise<void>>();

  constructor(ctx: Context<typeof manifest>, queue: InputQueue) {
    this.#ctx = ctx;
    this.#queue = queue;
  }

  async ended(id: string): Promise<Receipt> {
    const receipt = this.#queue.receipt(id);
    if (!receipt) throw new Error(`There is no input ${id}.`);
    if (receipt.reply !== undefined) return receipt;
    if (!this.#awaited.has(id)) this.#awaited.set(id, Promise.withResolvers());
    return this.#awaited.get(id)!.promise;
  }

  /** Gives whoever waits for an ending the receipt as it stands, since another process will go on with it. */
  releaseAll(): void {
    for (const id of this.#awaited.keys()) this.#release(id);
  }

  /** Call it once the ending is committed. */
  tell(id: string): void {
    const ctx = this.#ctx;
    const receipt = this.#queue.receipt(id)!;
    const telling = ctx
      .emit('finished', receipt, (listener) => this.#concerns(listener, receipt))
      .then(() => {
        this.#telling.delete(telling);
        if (!ctx.signal.aborted) this.#release(id);
        // Listeners may have been stopped before they heard.
        if (!ctx.signal.aborted)
          ctx.spawn('endings', () => ctx.use('store').batch(() => this.#queue.markTold(id)));
      });
    this.#telling.add(telling);
  }

  /** Resolves when the listeners have heard of every ending so far, and so have queued what follows from it. */
  async heard(): Promise<void> {
    while (this.#telling.size > 0) await Promise.all(this.#telling);
  }

  #release(id: string): void {
    this.#awaited.get(id)?.resolve(this.#queue.receipt(id)!);
    this.#awaited.delete(id);
  }

  #concerns(listener: Contribution<ListenerDeclaration>, { input }: Receipt): boolean {
    if (listener.declaration.origins?.includes(input.origin) === false) return false;
    const conversation = this.#ctx.use('history').conversation(input.conversation);
    return conditionsHold(this.#ctx.use('host'), listener, conversation);
  }
}
