import type { Store } from '@claw/core';

/**
 * Makes stored paths follow a home that has moved, as to another machine. Only a column or a JSON string that
 * begins with the old home is changed, so a path in the middle of a message stays as it was written, unless it is of
 * one of the home's `files`, which claw's own notes name.
 */
export function relocate(store: Store, from: string, to: string): void {
  const [oldJson, newJson] = [from, to].map((home) => JSON.stringify(`${home}/`).slice(0, -1));
  const columns = store.all<{ table: string; column: string }>(
    `SELECT t.name AS "table", c.name AS "column" FROM pragma_table_list t, pragma_table_info(t.name) c
     WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite_%' AND c.type = 'TEXT'`,
  );
  for (const names of columns) {
    const [table, column] = [names.table, names.column].map((name) => `"${name.replaceAll('"', '""')}"`);
    const update = `UPDATE OR IGNORE ${table} SET ${column} =`;
    store.run(
      `${update} iif(json_valid(${column}), replace(${column}, ?3, ?4), replace(${column}, ?1, ?2))
       WHERE instr(${column}, ?1) OR instr(${column}, ?3)`,
      ...[`${from}/`, `${to}/`, oldJson!.slice(1), newJson!.slice(1)].map((home) => `${home}files/`),
    );
    store.run(
      `${update} ?2 || substr(${column}, length(?1) + 1) WHERE instr(${column}, ?1) = 1`,
      `${from}/`,
      `${to}/`,
    );
    // A quote inside a JSON string follows a backslash, and one that opens a string follows one of these.
    for (const before of [':', ',', '[', '{'])
      store.run(
        `${update} replace(${column}, ?1, ?2) WHERE instr(${column}, ?1)`,
        before + oldJson!,
        before + newJson!,
      );
  }
}
