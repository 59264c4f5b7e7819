import { DAY_MS } from '@claw/core/lib';
import type { UndoDatabase } from './database.ts';

/**
 * Today's number among the days on which undo was at work. However far a wrong clock jumps, that is one day,
 * so it cannot make a change look old.
 */
export function countActiveDays(database: UndoDatabase): number {
  const date = Math.floor(Date.now() / DAY_MS);
  const last = database.fact<{ date: number; count: number }>('day');
  if (last?.date === date) return last.count;
  const count = (last?.count ?? 0) + 1;
  database.setFact('day', { date, count });
  return count;
}
