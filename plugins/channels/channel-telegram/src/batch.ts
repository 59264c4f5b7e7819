import { setTimeout as sleep } from 'node:timers/promises';
import type { Update } from 'grammy/types';
import type { Cursor } from './cursor.ts';

export const MAX_BATCH_UPDATES = 100;
/** An album has no end mark. It counts as whole once it has not grown for this long. */
const ALBUM_QUIET_MS = 1000;
/** `/stop` waits only this long for the messages that its chat sent before it. */
const MAX_STOP_WAIT_MS = 1000;

type Take = (parts: Update[]) => Promise<void>;

/**
 * The updates between two acknowledgements. Each chat's are handed over in order, and chats side by side. It
 * grows for as long as any is under way, so that an album or a slow download holds up only its own chat.
 */
export class Batch {
  readonly #cursor: Cursor;
  readonly #take: Take;
  readonly #signal: AbortSignal;
  /** All that each chat has begun. After a failure, the rest of that chat fails too, and so keeps its order. */
  readonly #chats = new Map<number | undefined, Promise<unknown>>();
  readonly #growingAlbums = new Map<string, Update[]>();
  readonly #work: Promise<void>[] = [];
  #last = -1;

  constructor(cursor: Cursor, take: Take, signal: AbortSignal) {
    this.#cursor = cursor;
    this.#take = take;
    this.#signal = signal;
  }

  /** Takes a poll's result, which repeats the earlier ones. */
  add(updates: Update[]): void {
    const { albumEnds = [] } = this.#cursor.place;
    const messages: Update[][] = [];
    // A cut could fall inside an album that has been handed over.
    for (const update of albumEnds.length > 0 ? updates : withoutCutAlbum(updates)) {
      if (update.update_id <= this.#last) continue;
      this.#last = update.update_id;

      const album = albumOf(update);
      const parts = (album && this.#growingAlbums.get(album)) || [];
      if (parts.push(update) === 1) messages.push(parts);
      if (album && albumEnds.includes(update.update_id)) this.#growingAlbums.delete(album);
      else if (album) this.#growingAlbums.set(album, parts);
    }
    for (const parts of messages) this.#begin(parts);
  }

  /** Resolves when nothing that has been added is under way. */
  settled(): Promise<unknown> {
    return Promise.allSettled(this.#work);
  }

  /** Moves the cursor past the batch, or throws why a part of it is not committed. */
  async close(): Promise<void> {
    await Promise.all(this.#work);
    if (this.#work.length > 0) this.#cursor.save({ offset: this.#last + 1 });
  }

  #begin(parts: Update[]): void {
    const { callback_query: press, message } = parts[0]!;
    const chat = (message ?? press?.message)?.chat.id;
    const earlier = Promise.all(
      [chat, message?.migrate_from_chat_id ?? chat].map(async (id) => this.#chats.get(id)),
    );
    const isStop = /^\/stop\b/i.test(message?.text ?? '');
    const turn = isStop ? Promise.race([earlier, sleep(MAX_STOP_WAIT_MS)]) : earlier;
    const work = Promise.all([turn, this.#gather(parts)]).then(() => {
      this.#signal.throwIfAborted();
      return this.#take(parts);
    });
    const all = Promise.all([earlier, work]);
    // `close` reports the failure.
    all.catch(() => undefined);
    this.#chats.set(chat, all);
    this.#work.push(work);
  }

  /**
   * Waits for the rest of an album. Its end is stored before it is handed over, so that after a crash the same
   * parts make the same message, and a part that came later is not taken for a repeat.
   */
  async #gather(parts: Update[]): Promise<void> {
    const album = albumOf(parts[0]!);
    if (!album) return;
    let count: number;
    do {
      count = parts.length;
      await sleep(ALBUM_QUIET_MS, undefined, { signal: this.#signal });
    } while (parts.length > count);

    if (this.#growingAlbums.get(album) !== parts) return;
    this.#growingAlbums.delete(album);
    const { offset, albumEnds = [] } = this.#cursor.place;
    this.#cursor.save({ offset, albumEnds: [...albumEnds, parts.at(-1)!.update_id] });
  }
}

function albumOf({ message }: Update): string | undefined {
  return message?.media_group_id && `${message.chat.id} ${message.media_group_id}`;
}

/** A full poll may end in the middle of an album, which is then left for the next batch. */
function withoutCutAlbum(updates: Update[]): Update[] {
  const last = updates.length === MAX_BATCH_UPDATES && albumOf(updates.at(-1)!);
  const first = last ? updates.findIndex((update) => albumOf(update) === last) : 0;
  return first > 0 ? updates.slice(0, first) : updates;
}
