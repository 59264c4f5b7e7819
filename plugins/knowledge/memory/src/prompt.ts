import { join, relative } from 'node:path';
import type { Conversation, Passage } from '@claw/core';
import { addDays, clip } from '@claw/core/lib';
import { entriesOf } from './entries.ts';
import { locate, LOGS, readFile, UNTRUSTED_LOGS } from './folder.ts';

/** Opens the log entry for a fact that no longer holds. */
export const REMOVED = 'Removed from';

/** Far more of a log than any budget shows. */
const TAIL = 200_000;

export function guidance({ audience }: Conversation): string {
  return audience === 'private'
    ? "# Memory\nWith `memory`, save lasting facts, preferences and your owner's rules as you learn them (USER.md and MEMORY.md are small), and log what will matter next week. Search it before you say that you do not remember."
    : "# Memory\n`memory` keeps and searches this conversation's own notes.";
}

/**
 * The newest entries of yesterday's and today's logs that fit the budget. A cut is announced, and what exposed
 * contexts logged is only counted.
 */
export function recentLogs(conversation: Conversation, today: string, budget: number): Passage[] {
  if (conversation.audience !== 'private' || budget === 0) return [];
  const logOf = (name: string): string =>
    readFile(join(locate(conversation, LOGS), `${name}.md`)).slice(-TAIL);
  let room = budget;
  const newestFirst = [today, addDays(today, -1)].flatMap((date) => {
    const lines = entriesOf(logOf(date))
      .toArray()
      .map(({ text }) => clip(text, budget))
      .filter((text) => text && !text.startsWith(`- ${REMOVED} `));
    const shown = lines.splice(lines.findLastIndex((line) => (room -= line.length) < 0) + 1);
    if (lines.length > 0) shown.unshift('[Earlier entries are left out. Search for them.]');
    const unshown = entriesOf(logOf(`${relative(LOGS, UNTRUSTED_LOGS)}/${date}`)).toArray().length;
    if (unshown > 0) shown.push(`[Search for "${date}" to see ${unshown} more.]`);
    return shown.length > 0 ? { path: `${LOGS}/${date}.md`, date, text: shown.join('\n') } : [];
  });
  return newestFirst.toReversed();
}
