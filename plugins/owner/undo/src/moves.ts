import { basename } from 'node:path';
import type { BytePath } from '@claw/core/lib/system';
import type { ChangedPath } from './changes.ts';
import { isLarge, type FileVersion } from './versions.ts';

/** What a file keeps when it is moved, the surest sign first. A move to another volume makes a new file. */
const SIGNS: ((version: FileVersion, path: BytePath) => string | false)[] = [
  ({ identity }) => identity,
  (version, path) => version.size > 0 && `${bytesOf(version)}/${basename(path)}`,
  (version) => version.size > 0 && bytesOf(version),
];

/** Each file of a change that was moved, to its new path. One arrival accounts for one departure. */
export function findMoves(entries: ChangedPath[]): Map<BytePath, BytePath> {
  const isFile = (version?: FileVersion): version is FileVersion => !!version && version.kind !== 'folder';
  let departures = entries.filter(({ before, after }) => isFile(before) && after?.kind !== before.kind);
  const arrivals = new Set(
    entries.filter(
      ({ before, after, alike }) => !alike && isFile(after) && after.identity !== before?.identity,
    ),
  );
  const moves = new Map<BytePath, BytePath>();
  for (const signOf of SIGNS) {
    if (departures.length === 0) break;
    const bySign = Map.groupBy(arrivals, ({ after, path }) => signOf(after!, path));
    bySign.delete(false);
    for (const { before, path } of departures) {
      const arrival = bySign.get(signOf(before!, path))?.pop();
      if (arrival && arrivals.delete(arrival)) moves.set(path, arrival.path);
    }
    departures = departures.filter(({ path }) => !moves.has(path));
  }
  return moves;
}

function bytesOf(version: FileVersion): string {
  return isLarge(version) ? `${version.size}/${version.modifiedAt}` : version.content;
}
