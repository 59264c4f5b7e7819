// SQLite drops a write-ahead log from its first bad byte on, and the whole of it when the database is empty. But each
// frame is a whole page with a checksum, so those past the damage are still good. See sqlite.org/fileformat2.html.
import { closeSync, constants, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';

/** claw never changes SQLite's default. */
export const PAGE_BYTES = 4096;
const LOG_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
const FRAME_BYTES = FRAME_HEADER_BYTES + PAGE_BYTES;
const CHECKSUM_BYTES = 8;

interface Frame {
  page: number;
  /** The size of the database in pages, if this frame ends a commit, and otherwise 0. */
  pagesAtCommit: number;
  /** It differs each time that the log starts over, so it tells this run of frames from what earlier ones left. */
  salt: bigint;
  offset: number;
}

/** Writes each committed page that is whole in `log` into `database`. Check the result: some may be missing. */
export function replayLog(log: string, database: string): void {
  const [from, to] = [openSync(log, 'r'), openSync(database, constants.O_WRONLY | constants.O_CREAT, 0o600)];
  try {
    const frames = [...wholeFrames(from)].filter(({ salt }, _, [first]) => salt === first!.salt);
    const committed = frames.slice(0, frames.findLastIndex(({ pagesAtCommit }) => pagesAtCommit > 0) + 1);
    const content = Buffer.alloc(PAGE_BYTES);
    for (const { page, offset } of committed) {
      readSync(from, content, 0, PAGE_BYTES, offset + FRAME_HEADER_BYTES);
      writeSync(to, content, 0, PAGE_BYTES, (page - 1) * PAGE_BYTES);
    }
    if (committed.length > 0) ftruncateSync(to, committed.at(-1)!.pagesAtCommit * PAGE_BYTES);
  } finally {
    for (const fd of [from, to]) closeSync(fd);
  }
}

function* wholeFrames(log: number): Iterable<Frame> {
  const words = new Uint32Array(FRAME_BYTES / 4);
  const bytes = Buffer.from(words.buffer);
  // Each checksum goes on from the one before it, and the first from that of the log's header.
  const before = Buffer.alloc(CHECKSUM_BYTES);
  readSync(log, before, 0, CHECKSUM_BYTES, LOG_HEADER_BYTES - CHECKSUM_BYTES);

  let offset = LOG_HEADER_BYTES;
  for (; readSync(log, bytes, 0, FRAME_BYTES, offset) === FRAME_BYTES; offset += FRAME_BYTES) {
    let [first, second] = [before.readUInt32BE(0), before.readUInt32BE(4)];
    for (const summed of [words.subarray(0, 2), words.subarray(FRAME_HEADER_BYTES / 4)]) {
      for (let index = 0; index < summed.length; index += 2) {
        first = (first + summed[index]! + second) >>> 0;
        second = (second + summed[index + 1]! + first) >>> 0;
      }
    }
    const page = bytes.readUInt32BE(0);
    if (page > 0 && first === bytes.readUInt32BE(16) && second === bytes.readUInt32BE(20))
      yield { page, pagesAtCommit: bytes.readUInt32BE(4), salt: bytes.readBigUInt64BE(8), offset };
    bytes.copy(before, 0, FRAME_HEADER_BYTES - CHECKSUM_BYTES);
  }
}
