import { hash } from 'node:crypto';
import { join } from 'node:path';
import type { Context } from '@claw/core';
import { clip, messageOf } from '@claw/core/lib';
import { cacheName, isDamage, removeCache } from '@claw/core/lib/database';
import type manifest from './manifest.ts';
import { dot, normalised, Vectors } from './vectors.ts';

/** @limit The time that one search spends on embedding. */
const MAX_SEARCH_MS = 10_000;
const COOL_DOWN_MS = 60_000;
const BATCH = 32;
const MAX_TEXT_CHARS = 1000;
const MAX_RANKED_ITEMS = 50;

export default function start(ctx: Context<typeof manifest>): void {
  const model = ctx.config.embeddingModel;
  const fileOf = (collection: string): string => join(ctx.dataDir('cache'), cacheName(collection, 1));
  const deadline = (): AbortSignal => AbortSignal.any([ctx.signal, AbortSignal.timeout(MAX_SEARCH_MS)]);
  let restUntil = 0;

  async function embed(texts: string[], signal: AbortSignal): Promise<Float32Array[]> {
    const sent = texts.map((text) => clip(ctx.use('host').redact(text), MAX_TEXT_CHARS));
    const vectors = await ctx.use('models').embed(model!, sent, signal);
    if (vectors.length !== sent.length)
      throw new Error(`${vectors.length} vectors came for ${sent.length} texts`);
    return vectors.map(normalised);
  }

  /** How like the query each text is, by key. When time runs out, the next search embeds the rest. */
  async function measure(
    vectors: Vectors,
    query: string,
    texts: Map<string, string>,
  ): Promise<Map<string, number>> {
    const signal = deadline();
    const [wanted] = await embed([query], signal);
    vectors.keep([...texts.keys()]);
    const likeness = vectors.likeness(wanted!);
    const missing = [...texts.keys()].filter((key) => !likeness.has(key));
    try {
      while (missing.length > 0) {
        const keys = missing.splice(0, BATCH);
        const made = await embed(
          keys.map((key) => texts.get(key)!),
          signal,
        );
        for (const [index, vector] of made.entries()) {
          vectors.add(keys[index]!, vector);
          likeness.set(keys[index]!, dot(wanted!, vector));
        }
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    return likeness;
  }

  ctx.provide('embeddings', {
    enabled: !!model,
    clear: (collection) => removeCache(fileOf(collection)),

    async rank(collection, query, items, textOf) {
      if (!model || items.length === 0 || !query.trim() || Date.now() < restUntil) return [];
      const keyed = items.map((item) => ({
        item,
        key: hash('sha256', `${model}\n${textOf(item)}`, 'base64'),
      }));
      let vectors: Vectors | undefined;
      try {
        vectors = new Vectors(fileOf(collection));
        const likeness = await measure(
          vectors,
          query,
          new Map(keyed.map(({ item, key }) => [key, textOf(item)])),
        );
        return keyed
          .filter(({ key }) => (likeness.get(key) ?? 0) > 0)
          .toSorted((a, b) => likeness.get(b.key)! - likeness.get(a.key)!)
          .slice(0, MAX_RANKED_ITEMS)
          .map(({ item }) => item);
      } catch (error) {
        if (isDamage(error)) removeCache(fileOf(collection));
        restUntil = Date.now() + COOL_DOWN_MS;
        ctx.log.warn(`Searching by keywords alone, since ${model} failed: ${messageOf(error)}`);
        return [];
      } finally {
        vectors?.close();
      }
    },
  });

  ctx.add('checks', 'embeddings', async () => {
    try {
      if (model) await embed(['hello'], deadline());
      return [];
    } catch (error) {
      const fix =
        'Check the provider, or name another model with `claw config set embeddingModel PROVIDER/ID`.';
      return [{ problem: `The embedding model ${model} fails: ${messageOf(error)}`, fix }];
    }
  });
}
