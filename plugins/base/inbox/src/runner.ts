import type { History, Log, Turn } from '@claw/core';
import { backoffMs, messageOf } from '@claw/core/lib';
import type { EndingAnnouncer } from './endings.ts';
import type { ClaimedTurn } from './queue.ts';
import { RunningTurn, type TurnParts } from './turn.ts';

// A turn that takes the process down each time must not keep claw down.
/** @limit How often claw may die in one turn before it gives that turn up. */
const MAX_CRASHES = 5;

export interface TurnRunnerParts extends Omit<TurnParts, 'shouldPause'> {
  history: History;
  endings: EndingAnnouncer;
  log: Log;
  /** Does the turn's work, whatever kind its inputs are. */
  dispatch(turn: Turn): Promise<void>;
}

/** Runs turns: one at a time in each lane, and lanes side by side. */
export class TurnRunner {
  readonly #parts: TurnRunnerParts;
  readonly #working = new Map<string, Promise<void>>();
  readonly #turns = new Map<string, RunningTurn>();
  readonly #retries = new Map<string, NodeJS.Timeout>();
  /** Once draining: when running turns should pause at their next stored step. */
  #pauseAt?: number;
  #halted = false;

  constructor(parts: TurnRunnerParts) {
    this.#parts = parts;
  }

  turnIn(lane: string): RunningTurn | undefined {
    return this.#turns.get(lane);
  }

  /** An `urgent` lane runs even while draining, so that `/stop` always works. */
  wake(lane: string, urgent = false, failures = 0): void {
    if (this.#working.has(lane)) return;
    clearTimeout(this.#retries.get(lane));
    this.#retries.delete(lane);
    // It begins once it is in the map, and leaves the map in the same tick as its last look for work.
    const work = Promise.resolve().then(() => this.#work(lane, urgent, failures));
    this.#working.set(lane, work);
  }

  /** Starts no more turns, and resolves when the running ones have ended or paused. */
  async drain(graceMs: number): Promise<void> {
    this.#pauseAt = Date.now() + graceMs;
    while (this.#working.size > 0) await Promise.all(this.#working.values());
  }

  /** Abandons the running turns without ending them, so that the next process recovers them. */
  halt(): void {
    this.#halted = true;
    for (const turn of this.#turns.values()) turn.stop('claw is stopping.');
  }

  async #work(lane: string, urgent: boolean, failures: number): Promise<void> {
    try {
      while (!this.#halted && (urgent || this.#pauseAt === undefined)) {
        const claim = this.#parts.queue.claim(lane);
        if (!claim) return;
        await this.#run(lane, claim);
        await this.#parts.endings.heard();
      }
    } catch (error) {
      // The store refused a write, as on a full disk. The turn goes on from its last step once it takes them.
      const waitMs = backoffMs(failures + 1, 1000, 60_000);
      this.#parts.log.error(`The queue of ${lane} is tried again in ${waitMs / 1000} s: ${messageOf(error)}`);
      this.#retries.set(lane, setTimeout(() => this.wake(lane, urgent, failures + 1), waitMs).unref());
    } finally {
      this.#working.delete(lane);
    }
  }

  async #run(lane: string, claim: ClaimedTurn): Promise<void> {
    const shouldPause = (): boolean => Date.now() >= (this.#pauseAt ?? Infinity);
    const conversation = this.#parts.history.conversation(claim.inputs[0]!.conversation)!;
    const turn = new RunningTurn(claim, conversation, { ...this.#parts, shouldPause });
    this.#turns.set(lane, turn);
    turn.show({ type: 'started' });
    try {
      await this.#execute(lane, turn, claim);
    } catch (error) {
      if (!this.#halted && !turn.outcome) await turn.conclude();
      if (!this.#halted && !turn.outcome) this.#fail(turn, error);
    } finally {
      this.#turns.delete(lane);
      turn.show({ type: 'ended', status: turn.outcome?.status });
    }
  }

  async #execute(lane: string, turn: RunningTurn, { crashes }: ClaimedTurn): Promise<void> {
    if (crashes >= MAX_CRASHES) {
      const text = `claw stopped ${crashes} times while working on this, so it has given up. /retry tries again.`;
      return turn.finish({ status: 'interrupted', text });
    }
    await this.#parts.dispatch(turn);
    if (turn.outcome || this.#halted) return;
    if (!turn.shouldPause()) throw new Error('The turn ended without an answer.');
    this.#parts.queue.pause(lane);
  }

  #fail(turn: RunningTurn, error: unknown): void {
    if (turn.signal.aborted) return turn.finish({ status: 'stopped', text: turn.stoppedReply });
    this.#parts.log.warn(
      `Turn ${turn.id} failed: ${messageOf((error as Error | undefined)?.cause ?? error)}`,
    );
    try {
      turn.finish({ status: 'failed', text: messageOf(error) });
    } catch (unstored) {
      const line = `⚠️ Waiting until claw can save its work: ${messageOf(unstored)}`;
      turn.show({ type: 'tool', id: 'unstored', line, state: 'running', stalled: true });
      throw unstored;
    }
  }
}
