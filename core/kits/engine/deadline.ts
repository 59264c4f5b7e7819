import type { Turn } from '../../contracts/index.ts';
import { isModelError, messageOf } from '../../lib/errors.ts';

export interface TurnSettings {
  timeoutSeconds: number;
  errorMessage: string;
}

/** Runs `work` with a signal that also ends at the turn's time limit, and words its failure for the chat. */
export async function underDeadline(
  turn: Turn,
  { timeoutSeconds, errorMessage }: TurnSettings,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const deadline = new AbortController();
  const late = `The turn ran past its limit of ${timeoutSeconds} seconds (timeoutSeconds).`;
  const cancel = turn.clock.after(timeoutSeconds * 1000, () => deadline.abort(new Error(late)));
  try {
    await work(AbortSignal.any([turn.signal, deadline.signal]));
  } catch (error) {
    if (isModelError(error) && error.kind === 'postponed' && turn.shouldPause()) return;
    throw new Error(describeFailure(turn, errorMessage, deadline.signal.reason ?? error), { cause: error });
  } finally {
    cancel();
  }
}

/** A failure goes to the user and never into the history, so it cannot spoil the next request. */
function describeFailure({ conversation }: Turn, opening: string, error: unknown): string {
  if (conversation.kind !== 'chat' || (isModelError(error) && error.kind === 'capped'))
    return messageOf(error);
  // The cause can name the owner's paths and servers, so other people are not told it.
  const why = conversation.audience === 'private' ? [messageOf(error)] : [];
  return [opening, ...why, 'The conversation is kept, and /retry tries again.'].join('\n\n');
}
