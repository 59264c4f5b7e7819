import type { SkillRequest } from './contract.ts';
import type { Store } from '@claw/core';

export type Accepted = Pick<SkillRequest, 'digest' | 'permissions'>;

export const MIGRATIONS = [
  `-- What the owner and the installer have said of a folder, by its real path.
   CREATE TABLE skills_folders (
     path TEXT PRIMARY KEY, trusted INTEGER NOT NULL DEFAULT 0, uses INTEGER NOT NULL DEFAULT 0,
     accepted TEXT, publisher TEXT, published_digest TEXT
   ) STRICT;
   CREATE TABLE skills_trusted_publishers (publisher TEXT PRIMARY KEY) STRICT;
   -- The versions of files that the agent wrote by itself.
   CREATE TABLE skills_learned (path TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (path, hash)) STRICT;
   CREATE TABLE skills_warned (agent TEXT PRIMARY KEY) STRICT;
   -- These two are caches, and can be emptied at any time.
   CREATE TABLE skills_parsed (
     root TEXT NOT NULL, file TEXT NOT NULL, stamp TEXT NOT NULL, summary TEXT NOT NULL, PRIMARY KEY (root, file)
   ) STRICT;
   CREATE TABLE skills_overviews (agent TEXT PRIMARY KEY, overview TEXT NOT NULL) STRICT;`,
  'UPDATE skills_folders SET path = relative_paths(path); UPDATE skills_learned SET path = relative_paths(path)',
];

export interface FolderRecord {
  path: string;
  trusted: number;
  uses: number;
  publisher: string | null;
  publishedDigest: string | null;
  publisherTrusted: number;
}

/** Trust, grants, publishers and use. All of it is kept outside the skills' folders. */
export class SkillRecords {
  readonly #store: Store;
  readonly #changed: () => void;

  /** `changed` is called when the catalogue or the rights may have to change. */
  constructor(store: Store, changed: () => void) {
    this.#store = store;
    this.#changed = changed;
  }

  all(): Map<string, FolderRecord> {
    const rows = this.#store.all<FolderRecord>(
      `SELECT path, trusted, uses, publisher, published_digest AS publishedDigest,
         publisher IN skills_trusted_publishers AS publisherTrusted FROM skills_folders`,
    );
    return new Map(
      rows
        .map((row) => ({ ...row, path: this.#store.fromJson<string>(row.path) }))
        .map((row) => [row.path, row]),
    );
  }

  accepted(path: string): Accepted | undefined {
    const sql = 'SELECT accepted FROM skills_folders WHERE path = ? AND accepted IS NOT NULL';
    const row = this.#store.get<{ accepted: string }>(sql, this.#store.toJson(path));
    return row && JSON.parse(row.accepted);
  }

  /** The folders that any accepted grant lets its skill write. */
  writable(): string[] {
    const sql = `SELECT value FROM skills_folders, json_each(accepted, '$.permissions.folders') WHERE value GLOB '*:rw'`;
    return this.#store.all<{ value: string }>(sql).map(({ value }) => value.replace(/:rw$/, ''));
  }

  accept(path: string, grant: Accepted | undefined): void {
    const kept = grant ? JSON.stringify({ digest: grant.digest, permissions: grant.permissions }) : null;
    this.#update(path, 'accepted = ?', kept);
  }

  countUse(path: string): void {
    this.#update(path, 'uses = uses + 1');
    // Its first use can earn it a place in the catalogue.
    if (this.#store.get('SELECT 1 FROM skills_folders WHERE path = ? AND uses = 1', this.#store.toJson(path)))
      this.#changed();
  }

  trust(path: string, trusted: boolean): void {
    this.#update(path, 'trusted = ?', Number(trusted));
    this.#changed();
  }

  trustPublisher(publisher: string, trusted: boolean): void {
    const sql = trusted
      ? 'INSERT OR IGNORE INTO skills_trusted_publishers VALUES (?)'
      : 'DELETE FROM skills_trusted_publishers WHERE publisher = ?';
    this.#store.run(sql, publisher);
    this.#changed();
  }

  recordPublisher(path: string, publisher: string, digest: string): void {
    const change = 'trusted = trusted AND publisher IS ?, publisher = ?, published_digest = ?';
    this.#update(path, change, publisher, publisher, digest);
    this.#changed();
  }

  forget(path: string): void {
    this.#store.run('DELETE FROM skills_folders WHERE path = ?', this.#store.toJson(path));
    this.#changed();
  }

  #update(path: string, change: string, ...values: (string | number | null)[]): void {
    const key = this.#store.toJson(path);
    this.#store.transaction(() => {
      this.#store.run('INSERT OR IGNORE INTO skills_folders (path) VALUES (?)', key);
      this.#store.run(`UPDATE skills_folders SET ${change} WHERE path = ?`, ...values, key);
    });
  }
}
