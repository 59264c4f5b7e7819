import type { History, Origin, StoredMessage, Turn } from '../../contracts/index.ts';
import { localTime } from '../../lib/clock.ts';

export interface Rotation {
  timeZone?: string;
  resetIdleMinutes?: number;
  resetDailyAt?: string;
}

/**
 * Only a person's new message starts a fresh context, and only people's turns put that off. What jobs have
 * said since the last of those stays, because the message may answer it.
 */
export function rotate(history: History, turn: Turn, rotation: Rotation): void {
  const { conversation, inputs, resumed, origin } = turn;
  if (rotation.resetIdleMinutes === undefined && rotation.resetDailyAt === undefined) return;
  if (resumed || !inputs[0]!.text || !isPerson(origin)) return;
  const last = endOfPersonsTurn(history.recent(conversation.id, history.start(conversation.id)));
  if (last && isDueForReset(rotation, last.at)) history.reset(conversation.id, last.id);
}

function endOfPersonsTurn(newestFirst: Iterable<StoredMessage>): StoredMessage | undefined {
  let end: StoredMessage | undefined;
  for (const stored of newestFirst) {
    end ??= stored;
    if (stored.message.role !== 'user') continue;
    if (isPerson(stored.message.origin)) return end;
    end = undefined;
  }
  return end;
}

function isPerson(origin: Origin = 'owner'): boolean {
  return origin === 'owner' || origin === 'guest';
}

function isDueForReset({ timeZone, resetIdleMinutes, resetDailyAt }: Rotation, lastAt: number): boolean {
  const now = Date.now();
  if (resetIdleMinutes !== undefined && now - lastAt >= resetIdleMinutes * 60_000) return true;
  if (resetDailyAt === undefined) return false;

  /** Days counted from one reset time to the next, by the wall clock. */
  const dayNumber = (at: number): number => {
    const { day, time } = localTime(timeZone, at);
    return Date.parse(day) / 86_400_000 - (time < resetDailyAt.padStart(5, '0') ? 1 : 0);
  };
  return dayNumber(now) > dayNumber(lastAt);
}
