// tar's own packer fails on a file that changes as it is read, so the entries are put together here.
import { closeSync, fstatSync, readSync, type Stats } from 'node:fs';
import { Header, type HeaderData, Pax } from 'tar';

const BLOCK = 512;
const CHUNK_BYTES = 1024 * 1024;

export const END_OF_ARCHIVE = Buffer.alloc(2 * BLOCK);

export function folderBlocks(path: string, { mode, mtime }: Stats): Iterable<Uint8Array> {
  return entry({ path: `${path}/`, type: 'Directory', mode, mtime, size: 0 }, []);
}

/** Takes the file at the length that it has now, and closes it. */
export function* fileBlocks(path: string, fd: number): Iterable<Uint8Array> {
  try {
    const { mode, mtime, size } = fstatSync(fd);
    yield* entry({ path, type: 'File', mode, mtime, size }, chunksOf(fd, size));
  } finally {
    closeSync(fd);
  }
}

export function textBlocks(path: string, text: string): Iterable<Uint8Array> {
  const bytes = Buffer.from(text);
  return entry({ path, type: 'File', mode: 0o600, mtime: new Date(), size: bytes.length }, [bytes]);
}

function* entry(data: HeaderData & { size: number }, content: Iterable<Uint8Array>): Iterable<Uint8Array> {
  const header = new Header(data);
  const needsPax = header.encode();
  if (needsPax) yield new Pax({ path: data.path, size: data.size }).encode();
  yield header.block!;
  yield* content;
  if (data.size % BLOCK > 0) yield Buffer.alloc(BLOCK - (data.size % BLOCK));
}

function* chunksOf(fd: number, size: number): Iterable<Uint8Array> {
  for (let at = 0; at < size; at += CHUNK_BYTES) {
    // A file that shrinks meanwhile is padded with zeros.
    const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, size - at));
    readSync(fd, chunk, 0, chunk.length, at);
    yield chunk;
  }
}
