import { setTimeout as sleep } from 'node:timers/promises';

/** Rejects with `message` if `work` takes longer than `ms`. The work itself is not stopped. */
export async function within<Result>(
  ms: number,
  work: () => Result | Promise<Result>,
  message: string,
): Promise<Result> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => reject(new Error(message)), ms);
  try {
    return await Promise.race([work(), late]);
  } finally {
    clearTimeout(timer);
  }
}

/** Waits for work that can be done without. Resolves to nothing if it fails or takes longer than `ms`. */
export function briefly<Result>(
  ms: number,
  work: () => Result | Promise<Result>,
): Promise<Result | undefined> {
  return within(ms, work, 'It took too long.').catch(() => undefined);
}

/** Resolves after `ms`, or as soon as the signal is aborted. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}

/** Settles as `work` does, or rejects with the signal's reason as soon as it is aborted. */
export async function unlessAborted<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result> {
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  const abort = (): void => reject(signal.reason);
  if (signal.aborted) abort();
  signal.addEventListener('abort', abort);
  try {
    return await Promise.race([work, aborted]);
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

/** The wait after `failures` failures in a row: `firstMs`, doubling up to `longestMs`. */
export function backoffMs(failures: number, firstMs: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), longestMs);
}

/** Passes on at most one report a second, and none in the first, so that quick work shows no progress. */
export function eachSecond<Report>(show: (report: Report) => void): (report: Report) => void {
  let shownAt = Date.now();
  return (report) => {
    if (Date.now() - shownAt < 1000) return;
    shownAt = Date.now();
    show(report);
  };
}

/** Says `doing` once `work` has taken a second, so that quick work shows no progress. */
export async function ifSlow<Result>(
  say: (text: string) => void,
  doing: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const timer = setTimeout(() => say(`${doing}…`), 1000);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
  }
}
