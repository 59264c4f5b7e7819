import type { AgentRename } from '@claw/agents';
import type { Conversation, Store } from '@claw/core';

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

export function renameMemories(store: Store, rename: AgentRename): void {
  store.migrate('memory-tool', MIGRATIONS);
  rename.moveNames('memory_tool_proposals', 'conversation');
  for (const table of ['memory_tool_proposals', 'memory_tool_notes']) {
    for (const { memory } of store.all<{ memory: string }>(`SELECT DISTINCT memory FROM ${table}`)) {
      const renamed = memory.replace(/(?<= ).*/s, (owner) => rename.name(owner));
      store.run(`UPDATE ${table} SET memory = ? WHERE memory = ?`, renamed, memory);
    }
  }
}
