import type { Conversation } from '@claw/core';

export const MIGRATIONS = [
  `CREATE TABLE memory_tool_proposals (
     id INTEGER PRIMARY KEY, memory TEXT NOT NULL, conversation TEXT NOT NULL, change TEXT NOT NULL,
     source TEXT NOT NULL, code TEXT, UNIQUE (memory, change)
   ) STRICT;
   CREATE TABLE memory_tool_notes (
     id INTEGER PRIMARY KEY, memory TEXT NOT NULL, text TEXT NOT NULL, date TEXT NOT NULL
   ) STRICT;`,
];

/** An agent's private conversations have one memory between them, and any other has its own. */
export function memoryOf({ audience, agent, id, kind }: Conversation): string {
  return audience === 'private' && kind !== 'subagent' ? `agent ${agent}` : `conversation ${id}`;
}
