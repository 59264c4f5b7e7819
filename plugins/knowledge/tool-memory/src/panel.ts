import type { Memory, PanelBlock, PanelRequest, PanelRow } from '@claw/core';
import type { GuardedMemory } from './guarded-memory.ts';

const MAX_FOUND = 30;

export async function panel(
  memory: Memory,
  guarded: GuardedMemory,
  { conversation, query }: PanelRequest,
): Promise<PanelBlock[]> {
  const passages = await (query ? guarded.search(conversation, query, MAX_FOUND) : memory.show(conversation));
  const rows = passages.map(({ path, text, untrusted }): PanelRow => ({
    title: path,
    text,
    badge: untrusted ? { text: 'untrusted', tone: 'warn' } : undefined,
  }));
  if (query) return [{ type: 'list', rows, empty: 'Nothing found.' }];
  return [
    { type: 'list', title: 'What a new context begins with', rows, empty: 'Nothing is remembered yet.' },
  ];
}
