import { chmodSync, closeSync, cpSync, globSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import type { Home } from '../../test/support/home.ts';
import { InProcessHome } from '../../test/support/in-process.ts';

export const PAGE_BYTES = 4096;

export const inState = (home: Home, name = 'claw.sqlite') => join(home.dir, 'state', name);

export function remove(home: Home, pattern: string) {
  for (const path of globSync(inState(home, pattern))) rmSync(path, { recursive: true });
}

export function overwrite(file: string, offset: number, bytes: Uint8Array) {
  const fd = openSync(file, 'r+');
  writeSync(fd, bytes, 0, bytes.length, offset);
  closeSync(fd);
}

export const zeroPage = (file: string, page: number) =>
  overwrite(file, (page - 1) * PAGE_BYTES, Buffer.alloc(PAGE_BYTES));

export function query(file: string, sql: string, ...values) {
  using database = new DatabaseSync(file, { timeout: 5000 });
  return database.prepare(sql).all(...values);
}

/** The pages of a table or an index, in the order of its rows. */
export const pagesOf = (file: string, name: string, kind = 'leaf'): number[] =>
  query(file, 'SELECT pageno FROM dbstat WHERE name = ? AND pagetype = ? ORDER BY path', name, kind).map(
    ({ pageno }) => pageno,
  );

/** The same home at another path, for one more kind of bad luck. */
export function copyOf(home: Home): InProcessHome {
  const copy = new InProcessHome();
  Object.assign(copy.env, { ...home.env, HOME: copy.userHome });
  cpSync(home.dir, copy.dir, { recursive: true, filter: (path) => !path.endsWith('.sock') });
  chmodSync(copy.dir, 0o700);
  return copy;
}
