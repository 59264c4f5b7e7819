import type { Message, Outcome, StoredMessage, ToolCall } from '@claw/core';
import { tokensOf, totalUsage } from '@claw/core/lib/conversation';
import { openCalls, unknownResult } from '@claw/core/lib/engine';
import type { TurnScope } from './scope.ts';
import type { PiSession } from './session.ts';

/** How far back pi is told of what it missed. */
const MAX_UNSEEN_TOKENS = 30_000;

/** Keeps what pi does in claw's history, in the form that claw's own loop writes. */
export class PiTranscript {
  readonly #scope: TurnScope;
  readonly #session: PiSession;
  /** This turn's messages, with those of an earlier process. */
  readonly #messages: Message[] = [];

  constructor(scope: TurnScope, session: PiSession) {
    this.#scope = scope;
    this.#session = session;
    for (const { turn, message } of this.#recent()) {
      if (turn !== scope.turn.id) break;
      this.#messages.unshift(message);
    }
  }

  get hasBegun(): boolean {
    return this.#messages.length > 0;
  }

  /** The newest message that is not a mere note, if the model has not answered it. */
  get unanswered(): StoredMessage | undefined {
    const last = Iterator.from(this.#recent()).find(
      ({ message }) => message.role !== 'user' || !!(message.text || message.images?.length),
    );
    return last?.message.role === 'assistant' && last.message.calls.length === 0 ? undefined : last;
  }

  /** The calls that have no result. */
  get openCalls(): ToolCall[] {
    return openCalls(this.#messages);
  }

  /** What pi has not had, oldest first. For a `fresh` session, that is the whole context. */
  unseen(fresh: boolean): Message[] {
    const messages: Message[] = [];
    let tokens = 0;
    for (const { turn, message } of this.#recent(fresh ? undefined : this.#session.seen)) {
      messages.push(message);
      if (turn !== this.#scope.turn.id && (tokens += tokensOf(message)) > MAX_UNSEEN_TOKENS) break;
    }
    return messages.toReversed();
  }

  append(message: Message): void {
    const { ctx, turn } = this.#scope;
    ctx.use('history').append(turn.conversation.id, turn.id, message);
    ctx.use('store').afterCommit(() => this.#messages.push(message));
  }

  /** Stores a message that came from pi, if any, and that pi has had all up to here. */
  record(message?: Message): void {
    this.#scope.ctx.use('store').transaction(() => {
      if (message) this.append(message);
      const [newest] = this.#recent();
      this.#session.markSeen(newest!.id);
    });
  }

  /** A call that was in flight is never run again, so its outcome is unknown. */
  closeCalls(): void {
    for (const { id } of this.openCalls) this.append(unknownResult(id));
  }

  /** Commits the ending, together with pi's answer if there is one. */
  finish(outcome: Outcome, answer?: Message): void {
    const { ctx, turn } = this.#scope;
    const usage = totalUsage([...this.#messages, ...(answer ? [answer] : [])]);
    ctx.use('store').transaction(() => {
      this.closeCalls();
      if (answer) this.record(answer);
      turn.finish({ ...outcome, usage });
    });
  }

  #recent(after?: number): Iterable<StoredMessage> {
    const history = this.#scope.ctx.use('history');
    const { id } = this.#scope.turn.conversation;
    return history.recent(id, after ?? history.start(id));
  }
}
