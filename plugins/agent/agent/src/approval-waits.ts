import type { Question, Store, ToolMessage } from '@claw/core';
import { unknownResult } from '@claw/core/lib/engine';

/** Where a call stood when it was cut off: waiting for the owner, not yet begun, or else at work. */
export type CallProgress = Pick<Question, 'action' | 'midway'> | 'unbegun' | undefined;

/** Records which of a turn's calls wait for the owner, so that one that is cut off there is known not to have run. */
export class ApprovalWaits {
  readonly #store: Store;
  readonly #turn: string;
  readonly #signal: AbortSignal;
  readonly #recorded = new Set<string>();

  constructor(store: Store, turn: string, signal: AbortSignal) {
    this.#store = store;
    this.#turn = turn;
    this.#signal = signal;
  }

  /** The record is gone before the call can act on an answer. It stays if the turn is stopped first. */
  begin(call: string, { action, midway = false }: Question): Disposable {
    const store = this.#store;
    const { id } = store.run(
      'INSERT INTO agent_waits VALUES (?, ?, ?, ?)',
      this.#turn,
      call,
      action,
      Number(midway),
    );
    this.#recorded.add(call);
    return {
      [Symbol.dispose]: (): void => {
        if (!this.#signal.aborted) store.run('DELETE FROM agent_waits WHERE rowid = ?', id);
      },
    };
  }

  of(call: string): CallProgress {
    const sql = 'SELECT action, midway FROM agent_waits WHERE turn = ? AND call = ? ORDER BY midway DESC';
    const row = this.#store.get<{ action: string; midway: number }>(sql, this.#turn, call);
    if (!row) return undefined;
    this.#recorded.add(call);
    return { action: row.action, midway: row.midway === 1 };
  }

  /** Call it once the call has a result. */
  forget(call: string): void {
    if (this.#recorded.delete(call))
      this.#store.run('DELETE FROM agent_waits WHERE turn = ? AND call = ?', this.#turn, call);
  }
}

/** What the model is told of a call that was cut off. */
export function cutOffResult(callId: string, progress: CallProgress): ToolMessage {
  const failure = (text: string): ToolMessage => ({ role: 'tool', callId, text, failed: true });
  if (progress === 'unbegun')
    return failure('This call had not begun when the turn was cut off, so it did not run.');
  if (!progress || progress.midway) return unknownResult(callId);
  return failure(
    `This call was cut off while it waited for approval to ${progress.action}. It was never approved, and did not run.`,
  );
}

/** What the user is told of the calls that a crash cut off. */
export function describeCutOffCalls(calls: { line: string; progress: CallProgress }[]): string {
  const groups = Map.groupBy(calls, ({ progress }) => describeProgress(progress));
  const lists = Array.from(groups, ([heading, each]) =>
    [heading, ...each.map(({ line }) => `- ${line}`)].join('\n'),
  );
  const mayHaveRun = calls.some(({ progress }) => progress !== 'unbegun' && (!progress || progress.midway));
  return [...lists, `${mayHaveRun ? 'I have not run it again. ' : ''}/retry goes on from there.`].join(
    '\n\n',
  );
}

function describeProgress(progress: CallProgress): string {
  if (progress === 'unbegun') return 'This had not begun:';
  if (!progress) return 'I was interrupted, and cannot tell whether this took effect:';
  const waited = `I was interrupted while I waited for your approval to ${progress.action}.`;
  return progress.midway
    ? `${waited} That was never approved, but part of this had run before I asked:`
    : `${waited} This was never approved, and did not run:`;
}
