import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Context, Conversation, Passage } from '@claw/core';
import { forAgent, localTime } from '@claw/core/lib';
import { cacheName, isDamage, removeCache } from '@claw/core/lib/database';
import { embeddingsOf } from '@claw/core/lib/system';
import type manifest from '../manifest.ts';
import { SearchIndex, VERSION } from './search-index.ts';
import { periodsIn } from './dates.ts';
import { find } from './find.ts';
import { forgetEntries } from './forget.ts';
import { FileListing } from './listing.ts';
import { newestPassages, withMeaning } from './meaning.ts';
import { PastMessages } from './past-messages.ts';
import { type OpenIndex, type Sources, update } from './update.ts';

/** @limit The length of a query to memory. */
const MAX_QUERY_CHARS = 4000;

/** Every audience's index. The work on each is done one piece at a time. */
export class MemorySearch {
  readonly #ctx: Context<typeof manifest>;
  readonly #past: PastMessages;
  readonly #signal: AbortSignal;
  readonly #open = new Map<string, OpenIndex>();
  readonly #busy = new Map<string, Promise<unknown>>();

  constructor(ctx: Context<typeof manifest>, stopping: AbortSignal) {
    this.#ctx = ctx;
    this.#signal = AbortSignal.any([ctx.signal, stopping]);
    this.#past = new PastMessages(ctx.use('history'), ctx.use('store'));
    // An index of another format would keep what is forgotten from now on.
    this.#removeIndexes((name) => !name.includes(`.v${VERSION}.`));
    // A database that has gone back gives the ids of messages out again.
    ctx.use('store').onRestore('memory', () => this.#removeIndexes(() => true));
    ctx.defer(async () => {
      await Promise.allSettled(this.#busy.values());
      for (const key of this.#open.keys()) this.#close(key);
    });
  }

  async search(conversation: Conversation, query: string, limit: number): Promise<Passage[]> {
    if (query.length > MAX_QUERY_CHARS) throw new Error(`A query has at most ${MAX_QUERY_CHARS} characters.`);
    const sources = this.#sources(conversation);
    const periods = periodsIn(query, sources.dateOf(Date.now()));
    const embeddings = await embeddingsOf(this.#ctx);

    return this.#inTurn(conversation, async (key) => {
      const { found, newest } = await this.#read(key, sources, (catalogue) => ({
        found: find(catalogue, query, periods, limit),
        newest: embeddings?.enabled && newestPassages(catalogue),
      }));
      return newest ? (await withMeaning(embeddings!, key, query, { found, newest })).slice(0, limit) : found;
    });
  }

  forget(conversation: Conversation, text: string, most: number): Promise<Passage[]> {
    return this.#inTurn(conversation, async (key) => {
      const gone = await forgetEntries(this.#sources(conversation), text, most);
      await this.#dropIndex(key);
      return gone;
    });
  }

  /** For when messages have left the history. */
  reindex(conversation: Conversation): Promise<void> {
    return this.#inTurn(conversation, (key) => this.#dropIndex(key));
  }

  /** Deleted rows would leave their words in the file's free pages. The next search makes a new one. */
  async #dropIndex(key: string): Promise<void> {
    this.#discard(key);
    (await embeddingsOf(this.#ctx))?.clear(key);
  }

  async #inTurn<Result>(conversation: Conversation, work: (key: string) => Promise<Result>): Promise<Result> {
    const { audience, agent, id } = conversation;
    const key = `memory ${audience} ${audience === 'private' ? agent : id}`;
    const done = Promise.allSettled([this.#busy.get(key)]).then(() => work(key));
    this.#busy.set(key, done);
    try {
      return await done;
    } catch (error) {
      throw this.#signal.reason ?? error;
    } finally {
      if (this.#busy.get(key) === done) {
        this.#busy.delete(key);
        // There may be any number of these, and each is small.
        if (audience === 'shared') this.#close(key);
      }
    }
  }

  /** Reads an index that is up to date. A damaged one is made again. */
  async #read<Result>(
    key: string,
    sources: Sources,
    read: (catalogue: SearchIndex) => Result,
    mayRebuild = true,
  ): Promise<Result> {
    try {
      const index = this.#open.get(key) ?? {
        catalogue: new SearchIndex(this.#fileOf(key)),
        listing: new FileListing(),
      };
      this.#open.set(key, index);
      await update(index, sources);
      return read(index.catalogue);
    } catch (error) {
      this.#close(key);
      if (!mayRebuild || !isDamage(error)) throw error;
      this.#discard(key);
      return this.#read(key, sources, read, false);
    }
  }

  #sources(conversation: Conversation): Sources {
    const { config, log } = this.#ctx;
    const { timeZone } = forAgent(config, conversation.agent);
    return {
      conversation,
      past: this.#past,
      dateOf: (at) => localTime(timeZone, at).day,
      log,
      signal: this.#signal,
    };
  }

  #fileOf(key: string): string {
    return join(this.#ctx.dataDir('cache'), cacheName(key, VERSION));
  }

  #removeIndexes(isStale: (name: string) => boolean): void {
    const folder = this.#ctx.dataDir('cache');
    for (const name of readdirSync(folder).filter(isStale)) rmSync(join(folder, name), { force: true });
  }

  #close(key: string): void {
    const index = this.#open.get(key);
    index?.catalogue.close();
    index?.listing.close();
    this.#open.delete(key);
  }

  #discard(key: string): void {
    this.#close(key);
    removeCache(this.#fileOf(key));
  }
}
