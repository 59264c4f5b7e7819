import type { Migration, Store } from '@claw/core';
import { nameFolders } from './conversations.ts';

export const migrations = (store: Store): Migration[] => [
  `CREATE TABLE history_conversations (
     number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, spec TEXT NOT NULL
   ) STRICT;
   -- A context holds the messages past its "after". It has no prompt until its first turn.
   CREATE TABLE history_contexts (
     conversation TEXT NOT NULL, after INTEGER NOT NULL, prompt TEXT, PRIMARY KEY (conversation, after)
   ) STRICT;
   CREATE TABLE history_messages (
     id INTEGER PRIMARY KEY, conversation TEXT NOT NULL, turn TEXT NOT NULL, at INTEGER NOT NULL,
     message TEXT NOT NULL
   ) STRICT;
   CREATE INDEX history_messages_in_order ON history_messages (conversation, id);`,
  `CREATE TABLE history_scratch (
     id INTEGER PRIMARY KEY, conversation TEXT NOT NULL, turn TEXT NOT NULL, at INTEGER NOT NULL,
     message TEXT NOT NULL
   ) STRICT;`,
  `ALTER TABLE history_messages ADD COLUMN exposed INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE history_scratch ADD COLUMN exposed INTEGER NOT NULL DEFAULT 0;
   -- What the contexts under way have read was not recorded.
   UPDATE history_messages SET exposed = 1 WHERE id IN (SELECT max(id) FROM history_messages GROUP BY conversation);
   UPDATE history_scratch SET exposed = 1;`,
  `ALTER TABLE history_conversations ADD COLUMN folder TEXT;
   UPDATE history_conversations SET spec = relative_paths(CASE
     WHEN spec -> 'frozen' NOTNULL THEN json_set(json_remove(spec, '$.frozen'), '$.kind', 'subagent',
       '$.parent', spec ->> '$.frozen.parent', '$.profile', json_remove(spec -> 'frozen', '$.parent'))
     WHEN spec -> 'asideOf' NOTNULL THEN json_set(json_remove(spec, '$.asideOf'), '$.kind', 'task',
       '$.parent', spec ->> 'asideOf')
     ELSE json_set(spec, '$.kind', 'chat') END);
   UPDATE history_contexts SET prompt = json_set(json_remove(prompt, '$.carry'), '$.summary', prompt -> 'carry')
     WHERE prompt -> 'carry' NOTNULL;
   UPDATE history_contexts SET prompt = relative_paths(prompt);
   ${['history_messages', 'history_scratch'].map(upgradeMessages).join('')}`,
  () => {
    for (const { id } of store.all<{ id: string }>('SELECT id FROM history_conversations'))
      nameFolders(store, id);
  },
  'CREATE INDEX history_contexts_by_start ON history_contexts (after)',
];

function upgradeMessages(table: string): string {
  return `UPDATE ${table} SET message = json_set(message, '$.outcome', 'unknown')
            WHERE instr(message, '"text":"Outcome unknown: this call was cut off,') AND message ->> 'role' = 'tool';
          UPDATE ${table} SET message = relative_paths(message) WHERE message != relative_paths(message);`;
}
