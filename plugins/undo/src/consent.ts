import type { Actor, Context } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import type { Gap } from './coverage.ts';
import type { Journal } from './journal.ts';
import type manifest from './manifest.ts';
import { toText } from './paths.ts';

/** Asks the owner before anything runs that undo knows it could not take back. */
export class Consent {
  readonly #ctx: Context<typeof manifest>;
  readonly #journal: Journal;
  /** Each turn's no, so that its next command does not ask again. */
  readonly #refusals = new WeakMap<Actor['turn'], Error>();

  constructor(ctx: Context<typeof manifest>, journal: Journal) {
    this.#ctx = ctx;
    this.#journal = journal;
  }

  async ask(actor: Actor, gaps: Gap[]): Promise<void> {
    const { turn, rights } = actor;
    const earlier = this.#refusals.get(turn);
    if (earlier) throw earlier;
    const detail = gaps.map(({ root, reason }) => `${toText(root)}: ${reason}`).join('\n');
    const isPassing = gaps.some(({ passing }) => passing);
    // A yes widens no right, so the owner is asked on behalf of their jobs and subagents too.
    const mayAsk = turn.conversation.audience === 'private';
    try {
      await this.#ctx.use('policy').approve(
        { ...actor, rights: { ...rights, mayAsk } },
        {
          action: `work here${isPassing ? '' : ' from now on'}, although undo cannot protect it`,
          detail,
          lasting: true,
          covers: { subject: isPassing ? 'undo: no room' : `undo: ${detail}`, until: 'task' },
        },
      );
    } catch (error) {
      const fix = isPassing
        ? 'The owner can make room on the disk, and `claw doctor` looks for other faults.'
        : 'The owner can grant a smaller folder, raise the limit, or list the folder in the undoSkip setting.';
      const refusal = new Error(
        mayAsk ? `${messageOf(error)}\n${detail}\n${fix}` : `${messageOf(error)} ${fix}`,
      );
      this.#refusals.set(turn, refusal);
      throw refusal;
    }
    const lasting = gaps.filter(({ passing }) => !passing);
    if (lasting.length > 0)
      await this.#journal.use(({ roots }) => lasting.forEach(({ root }) => roots.accept(root)));
  }
}
