// Where transcripts are: in an agent's database, in its archives, or in the JSONL files of older versions.
import { createReadStream, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline, Readable } from 'node:stream';
import { createZstdDecompress, zstdDecompressSync } from 'node:zlib';
import type { Database } from './database.ts';
import { namesIn, readJson } from './files.ts';
import type { Agent, Source } from './home.ts';

const TRANSCRIPT = /(?<!\.trajectory)\.jsonl(\.(reset|deleted)\..+|\.zst)?$/;

export interface Session {
  id: string;
  /** Such as `agent:main:telegram:group:-100`. Older versions forget it once the session is reset. */
  key?: string;
  at: number;
  /** One event in JSON to a line. */
  lines(): Iterable<string> | AsyncIterable<string>;
}

/** Oldest first. One session may be found in two places. */
export function sessionsOf(source: Source, { id, database }: Agent): Session[] {
  const folder = join(source.dir, 'agents', id, 'sessions');
  const archives = database
    .rows<Archive>('rowid, session_id, session_key, created_at, archive_name', 'session_transcript_archives')
    .toArray();
  const windows = database.rows<Row>('session_id, session_key, created_at', 'session_windows').toArray();
  const index = readJson<Record<string, { sessionId: string }>>(join(folder, 'sessions.json')) ?? {};
  const keys = new Map([
    ...Object.entries(index).map(([key, { sessionId }]) => [sessionId, key] as const),
    ...[...archives, ...windows].map((row) => [row.session_id, row.session_key] as const),
  ]);
  const session = (name: string, at: number, lines: Session['lines']): Session => ({
    id: name,
    key: keys.get(name),
    at,
    lines,
  });

  const live = database.rows<Row>(
    'session_id, min(created_at) AS created_at',
    'transcript_events',
    'GROUP BY session_id',
  );
  const cold = database.rows<Archive>(
    'rowid, session_id, archived_at AS created_at, archive_name',
    'session_transcript_cold_archives',
  );
  const archived = (table: string) => (row: Archive) =>
    session(row.session_id, row.created_at, () => {
      const [stored] = database.rows<{ archive_blob?: Uint8Array }>(
        'archive_blob',
        table,
        'WHERE rowid = ?',
        row.rowid,
      );
      const blob = stored?.archive_blob;
      return linesOf(
        row.archive_name,
        blob ? Readable.from([blob]) : createReadStream(join(folder, 'cold', basename(row.archive_name))),
      );
    });
  const published = new Set(archives.map((row) => row.archive_name));
  const files = namesIn(folder).filter((name) => TRANSCRIPT.test(name) && !published.has(name));

  return [
    ...live.map((row) => session(row.session_id, row.created_at, () => eventsOf(database, row.session_id))),
    ...cold.map(archived('session_transcript_cold_archives')),
    ...archives.map(archived('session_transcript_archives')),
    ...files.map((name) =>
      session(
        name.replace(/(-topic-.*|\.checkpoint\..*)?\.jsonl.*/, ''),
        statSync(join(folder, name)).mtimeMs,
        () => linesOf(name, createReadStream(join(folder, name))),
      ),
    ),
  ].toSorted((a, b) => a.at - b.at);
}

interface Row {
  session_id: string;
  session_key: string;
  created_at: number;
}

interface Archive extends Row {
  rowid: number;
  archive_name: string;
}

function eventsOf(database: Database, session: string): Iterable<string> {
  return database
    .rows<{ event_json?: string; event_zstd: Uint8Array }>(
      '*',
      'transcript_events',
      'WHERE session_id = ? ORDER BY seq',
      session,
    )
    .map((row) => row.event_json ?? zstdDecompressSync(row.event_zstd).toString());
}

function linesOf(name: string, bytes: Readable): AsyncIterable<string> {
  // A failure reaches the reader through the last stream.
  const input = name.endsWith('.zst') ? pipeline(bytes, createZstdDecompress(), () => undefined) : bytes;
  return createInterface({ input, crlfDelay: Infinity });
}
