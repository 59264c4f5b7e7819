// Opens the archives inside a package, so that the scan can read what they hold.
import { messageOf } from '@claw/core/lib';
import { readArchive } from './archive.ts';
import type { Files } from './files.ts';

/** @limit The archives inside a package that the scan opens. */
const MAX_ARCHIVES = 100;
const MAX_DEPTH = 2;
/** For all the archives of one package together. */
const ROOM = { bytes: 50 * 2 ** 20, files: 10_000 };

// How a zip, gzip, bzip2, xz, zstd, 7z or rar begins, in hex.
const START = /^(504b0304|1f8b|425a683.314159|fd377a58|28b52ffd|377abcaf|52617221)/;
const ZIP_END = Buffer.from('504b050600000000', 'hex');

const ARCHIVE_NAME = /\.(zip|tgz|tar\.gz)$/i;
const DOCUMENT_NAME = /\.(docx|dotx|xlsx|xltx|pptx|potx|o[dt][tsp])$/i;
const MARKUP_PART = /\.(xml|rels|vml|rdf|svg)$|^mimetype$/i;
/** Pictures, sound, video, fonts and printer settings. A macro is none of these. */
const MEDIA_PART =
  /\.(png|jpe?g|gif|bmp|tiff?|[ew]mf|wdp|mp[34]|wav|[ot]tf|odttf|fntdata)$|Settings\d*\.bin$/i;

export function isArchive(data: Buffer): boolean {
  const isTar = data.toString('latin1', 257, 263) === 'ustar\0';
  return START.test(data.toString('hex', 0, 8)) || data.includes(ZIP_END) || isTar;
}

export function isDocument(path: string): boolean {
  return DOCUMENT_NAME.test(path);
}

export function isMediaPart(path: string): boolean {
  return MEDIA_PART.test(path);
}

/** A document's markup as its reader sees it, since a word may be split over several elements. */
export function proseOf(markup: Buffer): string {
  return markup
    .toString()
    .replaceAll(/<\/(\w+:p|si)>/g, '\n')
    .replaceAll(/<[^<>]*>/g, '')
    .replaceAll(/&(amp|lt|gt);/g, (_, name: 'amp' | 'lt' | 'gt') => ({ amp: '&', lt: '<', gt: '>' })[name])
    .replaceAll(/\n\s+/g, '\n');
}

/** One for each scan. */
export class Unpacker {
  readonly #room = { ...ROOM };
  #count = 0;

  /** Throws a clause about the file if it is disguised, or cannot be read. `depth` counts the archives around it. */
  async open(path: string, data: Buffer, depth: number): Promise<Files> {
    if (!ARCHIVE_NAME.test(path) && !isDocument(path))
      throw new Error('is an archive that is not named as a zip, a tarball or an Office document');
    if (depth >= MAX_DEPTH) throw new Error(`is an archive inside ${MAX_DEPTH} others`);
    if (++this.#count > MAX_ARCHIVES) throw new Error(`is one of more than ${MAX_ARCHIVES} archives`);

    const files = await readArchive(data, this.#room).catch((error: unknown) => {
      // Otherwise each of many bombs would be unpacked up to the full limit.
      this.#room.bytes = Math.ceil(this.#room.bytes / 2);
      throw new Error(`is an archive that cannot be read: ${messageOf(error)}`, { cause: error });
    });
    this.#room.files -= files.size;
    for (const { length } of files.values()) this.#room.bytes -= length;

    const isPart = (name: string): boolean => MARKUP_PART.test(name) || isMediaPart(name) || isDocument(name);
    const stray = isDocument(path) && files.keys().find((name) => !isPart(name));
    if (stray) throw new Error(`is a document that holds ${stray}, which is no text, picture or font`);
    return files;
  }
}
