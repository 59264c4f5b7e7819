import type { Actor, Question, TurnInfo } from '@claw/core';
import { modelError, pause, unlessAborted } from '@claw/core/lib';
import { taskOf } from '@claw/core/lib/conversation';
import type { Ctx } from './settings.ts';

const PAUSE_POLL_MS = 25;

/** A question about a ceiling. */
export interface CapQuestion extends Pick<Question, 'action' | 'detail'> {
  /** Calls that wait with the same key share one question. */
  key: string;
  /** Runs once, however many calls wait. */
  onYes(): void;
}

interface OpenQuestion {
  answer: Promise<boolean>;
  withdraw: AbortController;
  waiters: number;
}

/** Asks the owner whether work that has reached a ceiling may go on. */
export class OwnerQuestions {
  readonly #ctx: Ctx;
  readonly #asking = new Map<string, OpenQuestion>();
  #draining = false;

  constructor(ctx: Ctx) {
    this.#ctx = ctx;
    ctx.on('draining', () => void (this.#draining = true));
  }

  /** False on a no, on no answer, and when nobody can be asked. */
  async agrees(turn: TurnInfo, signal: AbortSignal, question: CapQuestion): Promise<boolean> {
    const actor = await this.#actorFor(turn, signal);
    if (!actor.rights.mayAsk) return false;

    using _ = turn.clock?.hold();
    const asking = this.#asking.get(question.key) ?? this.#ask(actor, question);
    asking.waiters++;
    try {
      if (await unlessAborted(signal, asking.answer)) return true;
    } finally {
      if (--asking.waiters === 0) {
        this.#asking.delete(question.key);
        asking.withdraw.abort(new Error('Nothing waits for the answer any more.'));
      }
    }
    if (!this.#draining || !turn.shouldPause) return false;
    // The question went with the restart. The next process takes up the turn, and asks again.
    while (!turn.shouldPause() && !signal.aborted) await pause(PAUSE_POLL_MS, signal);
    throw modelError('postponed', 'claw restarted before the owner said whether to go on.');
  }

  #ask(actor: Actor, question: CapQuestion): OpenQuestion {
    const withdraw = new AbortController();
    const { action, detail } = question;
    const answer = this.#ctx
      .use('policy')
      .approve({ ...actor, signal: withdraw.signal }, { action, detail, lasting: true })
      .then(
        () => (question.onYes(), true),
        () => false,
      );
    const asking = { answer, withdraw, waiters: 0 };
    this.#asking.set(question.key, asking);
    return asking;
  }

  /** A subagent may not ask, so the question comes from the turn that began its task, with that turn's rights. */
  async #actorFor(given: TurnInfo, signal: AbortSignal): Promise<Actor> {
    const policy = this.#ctx.use('policy');
    const history = this.#ctx.use('history');
    const first =
      given.conversation.kind === 'subagent' && this.#ctx.use('inbox').receipt(taskOf(given))?.input;
    const conversation = first && history.conversation(first.conversation);
    const turn = conversation
      ? { id: first.id, conversation, inputs: [first], origin: first.origin, signal }
      : given;
    return {
      turn,
      signal,
      rights: await policy.rights(turn),
      exposed: history.exposed(turn.conversation.id),
    };
  }
}
