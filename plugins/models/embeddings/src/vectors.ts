import type { DatabaseSync } from 'node:sqlite';
import { openCache } from '@claw/core/lib/database';

const SCHEMA = 'CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB NOT NULL) STRICT';

type Row = { key: string; vector: Uint8Array };

/** The vectors of one collection, each of length 1. */
export class Vectors {
  readonly #db: DatabaseSync;

  constructor(file: string) {
    this.#db = openCache(file, SCHEMA);
  }

  /** Drops every vector but those of `keys`. */
  keep(keys: string[]): void {
    this.#db
      .prepare('DELETE FROM vectors WHERE key NOT IN (SELECT value FROM json_each(?))')
      .run(JSON.stringify(keys));
  }

  add(key: string, vector: Float32Array): void {
    this.#db.prepare('INSERT OR REPLACE INTO vectors VALUES (?, ?)').run(key, new Uint8Array(vector.buffer));
  }

  /** The cosine of each stored vector with `query`, by key. One from a model of another size is left out. */
  likeness(query: Float32Array): Map<string, number> {
    const rows = this.#db.prepare('SELECT * FROM vectors WHERE length(vector) = ?').iterate(query.byteLength);
    return new Map(
      Array.from(rows as Iterable<Row>, ({ key, vector }) => [
        key,
        dot(query, new Float32Array(vector.buffer)),
      ]),
    );
  }

  close(): void {
    this.#db.close();
  }
}

export function normalised(values: number[]): Float32Array {
  const vector = Float32Array.from(values);
  const length = Math.sqrt(dot(vector, vector));
  if (!(length > 0)) throw new Error('the endpoint returned something that is not a vector');
  return vector.map((value) => value / length);
}

export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index]! * b[index]!;
  return sum;
}
