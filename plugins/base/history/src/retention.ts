import { lstatSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Attachment, Context, Conversation } from '@claw/core';
import { DAY_MS, HOUR_MS, messageOf, plural, unlessMissing } from '@claw/core/lib';
import { saveFile } from './files.ts';
import type manifest from './manifest.ts';

/** The owner's newer files may belong to a message that is still waiting. */
const MIN_KEPT_MS = DAY_MS;
/** What a file and its folder take at least. */
const MIN_FILE_BYTES = 8192;
/** Shared conversations get the room that the owner's files leave, and always this share. */
const SHARED_SHARE = 0.1;

interface KeptFile {
  path: string;
  /** Its conversation's `filesDir`. */
  folder: string;
  bytes: number;
  at: number;
}

/** What the shared conversations keep, and how much the private ones do. */
interface DiskUsage {
  shared: KeptFile[];
  privateBytes: number;
}

/**
 * Saves files and holds them to `keptFilesMiB`. The owner's are trimmed by their own size alone, so nothing that
 * a guest sends can push one out. Those of guests and groups are made to fit before they are written.
 */
export class KeptFiles {
  readonly #ctx: Context<typeof manifest>;
  readonly #root: string;
  readonly #limit: number;
  /** Counted when a shared conversation first saves a file, and again after each trim. */
  #stock?: DiskUsage;

  constructor(ctx: Context<typeof manifest>) {
    this.#ctx = ctx;
    this.#root = join(ctx.use('host').home, 'files');
    this.#limit = ctx.config.keptFilesMiB * 2 ** 20;
  }

  save(conversation: Conversation, name: string, content: Uint8Array | string): Attachment {
    const bytes = Math.max(Buffer.byteLength(content), MIN_FILE_BYTES);
    const file = { folder: conversation.filesDir, bytes, at: Date.now() };
    const isShared = conversation.audience === 'shared';
    if (isShared) this.#makeRoomFor({ ...file, path: '' });

    const saved = saveFile(conversation, name, content);
    if (isShared) this.#stock!.shared.push({ ...file, path: saved.path });
    else if (this.#stock) {
      this.#stock.privateBytes += bytes;
      this.#removeShared(chooseFilesToRemove(this.#stock.shared, this.#sharedRoom(this.#stock)));
    }
    this.#trimNowAndThen();
    return saved;
  }

  /** A conversation that would lose the new file itself, or one of its last hour, is refused instead. */
  #makeRoomFor(file: KeptFile): void {
    this.#stock ??= this.#stockOf(this.#folders().flatMap((folder) => this.#filesIn(folder)));
    const leaving = chooseFilesToRemove([...this.#stock.shared, file], this.#sharedRoom(this.#stock));
    if (leaving.some(({ folder, at }) => folder === file.folder && ageOf(at) < HOUR_MS)) {
      const message = `there is no room for more files from this chat now (keptFilesMiB: ${this.#ctx.config.keptFilesMiB}).`;
      throw Object.assign(new Error(message), { code: 'NO_ROOM_FOR_FILE' });
    }
    this.#removeShared(leaving);
  }

  #removeShared(leaving: KeptFile[]): void {
    if (leaving.length === 0) return;
    const gone = new Set(leaving);
    for (const file of gone) remove(file);
    this.#stock!.shared = this.#stock!.shared.filter((file) => !gone.has(file));
  }

  #sharedRoom({ privateBytes }: DiskUsage): number {
    return Math.max(this.#limit * SHARED_SHARE, this.#limit - privateBytes);
  }

  /** At most once an hour, in the background. */
  #trimNowAndThen(): void {
    const { log, config } = this.#ctx;
    const stamp = join(this.#ctx.dataDir('cache'), 'trimmed');
    if (ageOf(statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0) < HOUR_MS) return;
    writeFileSync(stamp, '');
    this.#trim()
      .then((count) => {
        if (count > 0)
          log.info(
            `Removed ${plural(count, 'old file')}, to keep under keptFilesMiB (${config.keptFilesMiB}).`,
          );
      })
      .catch((error: unknown) => log.warn(`Old files were not removed: ${messageOf(error)}`));
  }

  /** Returns how many files it removed. */
  async #trim(): Promise<number> {
    let files: KeptFile[] = [];
    for (const folder of this.#folders()) {
      await setImmediate();
      files = files.concat(this.#filesIn(folder));
    }
    if (this.#ctx.signal.aborted) return 0;
    const stock = this.#stockOf(files);
    const shared = new Set(stock.shared);
    const owners = files.filter((file) => !shared.has(file));
    const oldest = chooseFilesToRemove(
      owners,
      this.#limit * (1 - SHARED_SHARE),
      ({ at }) => ageOf(at) >= MIN_KEPT_MS,
    );
    stock.privateBytes -= sizeOf(oldest);
    const leaving = [...oldest, ...chooseFilesToRemove(stock.shared, this.#sharedRoom(stock))];
    for (const file of leaving) remove(file);
    this.#stock = undefined;
    return leaving.length;
  }

  /** A folder's name begins with its conversation's number. */
  #stockOf(files: KeptFile[]): DiskUsage {
    const sql = `SELECT number FROM history_conversations WHERE spec ->> 'audience' = 'shared'`;
    const rows = this.#ctx.use('store').all<{ number: number }>(sql);
    const numbers = new Set(rows.map(({ number }) => number));
    const shared = files.filter(({ folder }) =>
      numbers.has(Number.parseInt(relative(this.#root, folder), 10)),
    );
    return { shared, privateBytes: sizeOf(files) - sizeOf(shared) };
  }

  #folders(): string[] {
    const entries = unlessMissing(() => readdirSync(this.#root, { withFileTypes: true })) ?? [];
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(this.#root, name));
  }

  #filesIn(folder: string): KeptFile[] {
    const entries = unlessMissing(() => readdirSync(folder, { recursive: true, withFileTypes: true })) ?? [];
    return entries.flatMap((entry) => {
      const path = join(entry.parentPath, entry.name);
      const stats = entry.isFile() && lstatSync(path, { throwIfNoEntry: false });
      return stats
        ? { path, folder, bytes: Math.max(stats.size, MIN_FILE_BYTES), at: Date.now() - ageOf(stats.mtimeMs) }
        : [];
    });
  }
}

/** The files that must go for the rest to fit. The conversation that keeps the most loses its oldest first. */
function chooseFilesToRemove(
  files: KeptFile[],
  room: number,
  mayGo?: (file: KeptFile) => boolean,
): KeptFile[] {
  let excess = sizeOf(files) - room;
  if (excess <= 0) return [];
  // A file's rank is what its conversation would keep if it were the oldest one left.
  const ranked = [...Map.groupBy(files, ({ folder }) => folder).values()].flatMap((own) => {
    let kept = 0;
    return own.toSorted((a, b) => b.at - a.at).map((file) => ({ file, rank: (kept += file.bytes) }));
  });

  const leaving: KeptFile[] = [];
  for (const { file } of ranked.toSorted((a, b) => b.rank - a.rank || a.file.at - b.file.at)) {
    if (excess <= 0) break;
    if (mayGo?.(file) === false) continue;
    leaving.push(file);
    excess -= file.bytes;
  }
  return leaving;
}

/** Each file has a folder of its own, which goes with it. */
function remove({ path }: KeptFile): void {
  rmSync(path, { force: true });
  if (unlessMissing(() => readdirSync(dirname(path)))?.length === 0)
    rmSync(dirname(path), { recursive: true });
}

function sizeOf(files: KeptFile[]): number {
  return files.reduce((sum, { bytes }) => sum + bytes, 0);
}

/** What a wrong clock has dated in the future counts as old. */
function ageOf(at: number): number {
  return Math.abs(Date.now() - at);
}
