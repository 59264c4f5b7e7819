import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip, gzipSync } from 'node:zlib';
import { codeOf, messageOf } from '@claw/core/lib';
import { create, entries, WriteEntry } from 'tar';
import { fromBufferPromise, getFileNameLowLevel } from 'yauzl';
import { Collector, type Files, filesIn, LIMITS, type Limits, modeOf } from './files.ts';
import { notAFile, sorted, tooLarge } from './files.ts';

const MTIME = new Date('2000-01-01T00:00:00Z');
const GZIP_OS_BYTE = 9;
/** Room for a file's tar headers and padding. */
const TAR_OVERHEAD = 2048;

/** The same files always give the same tarball. */
export async function writeTarball(files: Files, folder = ''): Promise<Buffer> {
  const entryOf = ([path, data]: [string, Buffer]): WriteEntry =>
    new WriteEntry({ path: folder ? `${folder}/${path}` : path, mode: modeOf(data), mtime: MTIME }, data);
  const tarball = gzipSync(await buffer(create({ portable: true }, sorted(files).map(entryOf))), {
    level: 9,
  });
  tarball[GZIP_OS_BYTE] = 0xff;
  return tarball;
}

type Filter = (name: string) => boolean;

/**
 * Reads a gzipped tarball or a zip into memory. A single folder around everything is taken off. Entries that
 * are not `wanted` are passed over unread.
 */
export async function readArchive(
  bytes: Uint8Array,
  limits: Limits = LIMITS,
  wanted: Filter = () => true,
): Promise<Files> {
  const data = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const read = { '1f8b': readTarball, '504b': readZip }[data.toString('hex', 0, 2)];
  if (!read) throw new Error('it is neither a gzipped tarball nor a zip');
  const collector = new Collector(limits);
  await read(data, collector, wanted, limits).catch((error: unknown) => {
    if (codeOf(error)?.startsWith('TAR_')) damaged(error);
    throw error;
  });

  const files = await collector.finish();
  const [top = ''] = [...files.keys()][0]?.split('/') ?? [];
  const inside = filesIn(files, top);
  return inside.size === files.size ? inside : files;
}

async function readTarball(
  data: Buffer,
  collector: Collector,
  wanted: Filter,
  limits: Limits,
): Promise<void> {
  const maxOutputLength = limits.bytes + limits.files * TAR_OVERHEAD;
  const tar = await promisify(gunzip)(data, { maxOutputLength }).catch((error: unknown) => {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(limits);
    return damaged(error);
  });
  // tar would unpack a second layer of compression, past the limit above.
  if (tar.toString('latin1', 257, 262) !== 'ustar' || /^(1f8b|28b52ffd)/.test(tar.toString('hex', 0, 4))) {
    throw new Error('it is gzipped, but is not a tarball');
  }
  for await (const entry of entries(tar, { strict: true })) {
    if (entry.type === 'Directory' || !wanted(entry.path)) continue;
    if (entry.type === 'SymbolicLink') collector.link(entry.path, entry.linkpath ?? '');
    else if (entry.type !== 'File') throw notAFile(entry.path);
    else await collector.add(entry.path, entry.size, async () => Buffer.from(await entry.bytes()));
  }
}

const UNIX_TYPE = { mask: 0o170_000, file: 0o100_000, link: 0o120_000 };
const MAX_LINK_BYTES = 4096;

async function readZip(data: Buffer, collector: Collector, wanted: Filter): Promise<void> {
  // Names are left undecoded here, so that the collector alone judges them.
  const zip = await fromBufferPromise(data, { validateEntrySizes: true, decodeStrings: false }).catch(
    damaged,
  );
  for await (const entry of zip.eachEntry()) {
    const name = getFileNameLowLevel(
      entry.generalPurposeBitFlag,
      entry.fileNameRaw,
      entry.extraFields,
      false,
    );
    if (name.endsWith('/') || name.startsWith('__MACOSX/') || !wanted(name)) continue;
    const type = (entry.externalFileAttributes >>> 16) & UNIX_TYPE.mask;
    if (entry.isEncrypted()) throw new Error('it is locked with a password');
    const size = entry.uncompressedSize;
    const read = (): Promise<Buffer> => zip.openReadStreamPromise(entry).then(buffer).catch(damaged);
    if (type === UNIX_TYPE.link && size <= MAX_LINK_BYTES) collector.link(name, String(await read()));
    else if (type !== 0 && type !== UNIX_TYPE.file) throw notAFile(name);
    else await collector.add(name, size, read);
  }
}

function damaged(error: unknown): never {
  throw new Error(`the archive is damaged (${messageOf(error)})`, { cause: error });
}
