import type { BytePath } from '@claw/core/lib/system';
import type { ChangeAuthor } from './changes.ts';
import type { UndoDatabase } from './database.ts';

const PATH_COLUMNS = { entries: 'path', files: 'folder', roots: 'path' };

/** Makes the records follow a renamed agent, so that its changes can still be undone, and reach no other agent's files. */
export function followAgentRename(
  database: UndoDatabase,
  rename: (name: string) => string,
  workspace: { from: BytePath; to: BytePath },
): void {
  for (const row of database.all<{ id: number; author: string }>('SELECT id, author FROM changes')) {
    const author: ChangeAuthor = JSON.parse(row.author);
    for (const key of ['agent', 'conversation', 'speaker'] as const) author[key] = rename(author[key]);
    database.run('UPDATE changes SET author = ? WHERE id = ?', JSON.stringify(author), row.id);
  }
  for (const [table, column] of Object.entries(PATH_COLUMNS)) {
    const sql = `UPDATE OR REPLACE ${table} SET ${column} = ?2 || substr(${column}, length(?1) + 1)
                 WHERE instr(${column} || '/', ?1 || '/') = 1`;
    database.run(sql, workspace.from, workspace.to);
  }
}
