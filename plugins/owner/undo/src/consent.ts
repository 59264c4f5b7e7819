import type { Actor, Context } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { fromBytePath } from '@claw/core/lib/system';
import type { ProtectionGap } from './coverage.ts';
import type { ChangeTracker } from './tracker.ts';
import type manifest from './manifest.ts';

/** Asks the owner before anything runs that undo knows it could not take back. */
export class UnprotectedConsent {
  readonly #ctx: Context<typeof manifest>;
  readonly #tracker: ChangeTracker;
  /** Each turn's answers by their folders, so that its other commands do not ask again. */
  readonly #answers = new WeakMap<Actor['turn'], Map<string, Promise<void>>>();

  constructor(ctx: Context<typeof manifest>, tracker: ChangeTracker) {
    this.#ctx = ctx;
    this.#tracker = tracker;
  }

  ask(actor: Actor, gaps: ProtectionGap[]): Promise<void> {
    const answers = this.#answers.get(actor.turn) ?? new Map<string, Promise<void>>();
    const key = gaps.every(({ passing }) => passing) ? '' : gaps.map(({ root }) => root).join('\0');
    const answer = answers.get(key) ?? this.#ask(actor, gaps);
    this.#answers.set(actor.turn, answers.set(key, answer));
    return answer;
  }

  async #ask(actor: Actor, gaps: ProtectionGap[]): Promise<void> {
    const detail = gaps.map(({ root, reason }) => `${fromBytePath(root)}: ${reason}`).join('\n');
    const lasting = gaps.filter(({ passing }) => !passing);
    const howLong = lasting.length > 0 ? 'from now on' : 'for this task';
    const action = `work here ${howLong}, although undo cannot protect it`;
    try {
      await this.#ctx.use('policy').approve(actor, { action, detail, lasting: true, widensNothing: true });
    } catch (error) {
      const fix =
        lasting.length > 0
          ? 'The owner can grant a smaller folder, raise the limit, or list the folder in the undoSkip setting.'
          : 'The owner can make room on the disk, and `claw doctor` looks for other faults.';
      // The folders' paths are the owner's own business.
      const isPrivate = actor.turn.conversation.audience === 'private' && actor.turn.origin !== 'external';
      throw new Error([messageOf(error), isPrivate && detail, fix].filter(Boolean).join('\n'), {
        cause: error,
      });
    }
    if (lasting.length > 0)
      await this.#tracker.use(({ roots }) => lasting.forEach(({ root }) => roots.accept(root)));
  }
}
