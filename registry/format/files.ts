import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { oneLine } from '@claw/core/lib';

/** A package in memory: each file's path, with `/` between folders, and its bytes. */
export type Files = Map<string, Buffer>;

export interface Limits {
  /** The size of all files together, unpacked. */
  bytes: number;
  files: number;
}

/** @limit The size of a skill's or a plugin's package, unpacked. */
const MAX_PACKAGE_BYTES = 100 * 1024 * 1024;
/** @limit The files in a package. */
const MAX_PACKAGE_FILES = 10_000;
/** @limit The levels of folders in a package. */
const MAX_DEPTH = 32;
const MAX_NAME_BYTES = 255;
/** @limit The links in a package. */
const MAX_LINKS = 1000;
export const LIMITS: Limits = { bytes: MAX_PACKAGE_BYTES, files: MAX_PACKAGE_FILES };

/** It holds the signature, so it is the one file that the digest leaves out. */
export const SIGNATURE_FILE = 'claw-signature.json';

export function sha256(data: Uint8Array | string): string {
  return hash('sha256', data);
}

export function sorted(files: Files): [string, Buffer][] {
  return [...files].toSorted(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
}

/** Covers every path and byte, and is the same whether the files came in a tarball, a zip or a folder. */
export function digestOf(files: Files): string {
  const lines = sorted(files)
    .filter(([path]) => path !== SIGNATURE_FILE)
    .map(([path, data]) => `${sha256(data)}  ${path}\n`);
  return `sha256:${sha256(lines.join(''))}`;
}

/** Modes do not survive every way that a package travels, so the content decides what is executable. */
export function modeOf(data: Buffer): number {
  return data.toString('latin1', 0, 2) === '#!' || isNativeCode(data) ? 0o755 : 0o644;
}

/** ELF or Mach-O. */
export function isNativeCode(data: Buffer): boolean {
  return ['7f454c46', 'cffaedfe', 'cefaedfe', 'cafebabe'].includes(data.toString('hex', 0, 4));
}

/** The files below `folder`, with paths relative to it. */
export function filesIn(files: Files, folder: string): Files {
  const prefix = folder ? `${folder}/` : '';
  const inside = [...files].filter(([path]) => path.startsWith(prefix));
  return new Map(inside.map(([path, data]) => [path.slice(prefix.length), data]));
}

/** Gathers files from any source, and refuses those that could not be written safely on every system. */
export class Collector {
  readonly #files: Files = new Map();
  /** Each link's path, and the path that it points to. */
  readonly #links = new Map<string, string>();
  readonly #limits: Limits;
  /** Each path and folder so far, by how a case-blind file system sees it. Folders end in `/`. */
  readonly #taken = new Map<string, string>();
  #bytes = 0;

  constructor(limits: Limits = LIMITS) {
    this.#limits = limits;
  }

  /** `read` is called only once the path and the size have passed. */
  async add(name: string, size: number, read: () => Buffer | Promise<Buffer>): Promise<void> {
    const parts = partsOf(name);
    const { bytes, files } = this.#limits;
    if ((this.#bytes += size) > bytes) throw tooLarge(this.#limits);
    if (this.#files.size >= files) throw new Error(`it has more than ${files} files`);
    parts.forEach((_, index) => this.#claim(parts.slice(0, index + 1).join('/'), index < parts.length - 1));
    this.#files.set(parts.join('/'), await read());
  }

  /** A package holds no links, so one that stays inside it becomes a copy of what it points to. */
  link(name: string, target: string): void {
    if (this.#links.size >= MAX_LINKS) throw new Error(`it has more than ${MAX_LINKS} links`);
    if (posix.isAbsolute(target)) throw strayLink(name);
    const path = partsOf(name).join('/');
    this.#links.set(path, posix.join(posix.dirname(path), target).replace(/\/$/, ''));
  }

  async finish(): Promise<Files> {
    for (const path of this.#links.keys()) await this.#copy(path);
    return this.#files;
  }

  /** It copies only what was gathered, so a link cannot bring in a file from outside, or one that was left out. */
  async #copy(link: string): Promise<void> {
    const target = this.#links.get(link)!;
    this.#links.delete(link);
    for (const other of this.#links.keys()) {
      if (isWithin(target, other) || isWithin(other, target)) await this.#copy(other);
    }
    const found = [...this.#files].filter(([path]) => isWithin(target, path));
    if (found.length === 0 || isWithin(target, link)) throw strayLink(link);
    for (const [path, data] of found)
      await this.add(link + path.slice(target.length), data.length, () => data);
  }

  #claim(path: string, isFolder: boolean): void {
    const key = path.normalize('NFC').toUpperCase().toLowerCase();
    const [claim, earlier] = [isFolder ? `${path}/` : path, this.#taken.get(key)];
    if (earlier === claim && !isFolder) throw new Error(`it holds ${path} twice`);
    if (earlier !== undefined && earlier !== claim) throw new Error(`${claim} clashes with ${earlier}`);
    this.#taken.set(key, claim);
  }
}

export function tooLarge({ bytes }: Limits): Error {
  return new Error(`it unpacks to more than ${Math.round((bytes / 2 ** 20) * 100) / 100} MiB`);
}

export function notAFile(path: string): Error {
  return new Error(`${oneLine(path, 200)} is a link or a device, and a package holds only plain files`);
}

function strayLink(path: string): Error {
  return new Error(
    `${oneLine(path, 200)} is a link to something that is not in the package. Put a copy there`,
  );
}

function isWithin(folder: string, path: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

function partsOf(name: string): string[] {
  const shown = oneLine(name, 200);
  const parts = name.split('/').filter((part) => part !== '' && part !== '.');
  if (/^(\/|[a-z]:)/i.test(name) || parts.includes('..')) throw new Error(`${shown} leaves the package`);
  if (parts.length > MAX_DEPTH) throw new Error(`${shown} is more than ${MAX_DEPTH} folders deep`);
  const isUnusable = (part: string): boolean =>
    /[\\\p{Cc}\p{Bidi_Control}]|^\.git$/iu.test(part) || Buffer.byteLength(part) > MAX_NAME_BYTES;
  if (parts.length === 0 || parts.some(isUnusable)) throw new Error(`"${shown}" is not a usable file name`);
  return parts;
}
