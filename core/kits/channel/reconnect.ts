import { messageOf } from '../../lib/errors.ts';
import { backoffMs, pause } from '../../lib/time.ts';

export interface RetryOptions {
  /** Ends the retrying. What fails after it is aborted is not reported. */
  signal: AbortSignal;
  /** Is told of each failure. It is usually `ChannelLink.report`. */
  report(problem: string): void;
  /** The wait after one failure. It doubles with each failure in a row. The default is 250. */
  firstWaitMs?: number;
  /** The default is a minute. */
  maxWaitMs?: number;
  /** Says what an error means. By default the problem is its message. */
  diagnose?(error: unknown): Diagnosis;
}

export interface Diagnosis {
  /** For the owner, with the fix if there is one. Without it nothing is reported. */
  problem?: string;
  /** The wait that the service asked for, in place of the back-off. */
  retryAfterMs?: number;
  /** Trying again could only do harm. */
  final?: boolean;
}

/** The back-off begins afresh after `succeeded` is called, and after an attempt that outlasted the longest wait. */
type Attempt = (succeeded: () => void) => Promise<void>;

/**
 * Connects again whenever the connection ends, with back-off. `connect` lasts as long as one connection or one
 * run of polls. It throws to report why that ended, and returns after an end that is routine. This resolves, and
 * never rejects, once the signal is aborted or an error is `final`.
 */
export function keepConnected(options: RetryOptions, connect: Attempt): Promise<void> {
  return repeatWithBackoff(options, connect, { untilDone: false });
}

/** Runs `work` until it succeeds, the signal is aborted or an error is `final`. It never rejects. */
export function retryUntilDone(options: RetryOptions, work: () => Promise<void>): Promise<void> {
  return repeatWithBackoff(options, work, { untilDone: true });
}

async function repeatWithBackoff(
  options: RetryOptions,
  attempt: Attempt,
  { untilDone }: { untilDone: boolean },
): Promise<void> {
  const { signal, firstWaitMs = 250, maxWaitMs = 60_000 } = options;
  let failures = 0;
  const succeeded = (): void => void (failures = 0);

  while (!signal.aborted) {
    const startedAt = Date.now();
    let diagnosis: Diagnosis = {};
    try {
      await attempt(succeeded);
      if (untilDone) return;
    } catch (error) {
      if (signal.aborted) return;
      diagnosis = options.diagnose?.(error) ?? { problem: messageOf(error) };
    }
    if (diagnosis.problem !== undefined) options.report(diagnosis.problem);
    if (diagnosis.final) return;
    if (Date.now() - startedAt > maxWaitMs) succeeded();
    await pause(diagnosis.retryAfterMs ?? backoffMs(++failures, firstWaitMs, maxWaitMs), signal);
  }
}
