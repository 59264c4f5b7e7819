import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from './errors.ts';

/** SQLITE_FULL, and SQLITE_IOERR_SHMSIZE for a database that cannot be opened. */
const SQLITE_NO_ROOM = [13, 4874];
const RETRY_MS = 2000;

export const DISK_FULL =
  'The disk is full, so claw can save nothing and takes no new messages. Make room on it.';

/** Whether a write failed for lack of room, so that it may well work later. */
export function isDiskFull(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const { errcode = 0 } = error as { errcode?: number };
  return codeOf(error) === 'ENOSPC' || SQLITE_NO_ROOM.includes(errcode) || isDiskFull(error.cause);
}

/** Runs `work`, and again for as long as it fails on a full disk. */
export async function onceThereIsRoom<Result>(
  work: () => Result | Promise<Result>,
  signal: AbortSignal,
): Promise<Result> {
  for (; ; await sleep(RETRY_MS, undefined, { signal })) {
    try {
      return await work();
    } catch (error) {
      if (!isDiskFull(error)) throw error;
    }
  }
}
