import type { Embeddings, Passage } from '@claw/core';
import { fuse } from '@claw/core/lib/text';
import type { SearchIndex } from './search-index.ts';
import { passagesAt } from './rank.ts';

// Every vector is compared with the query, so only this many lines have one.
/** @limit The newest lines of memory that are searched by meaning. */
const MAX_EMBEDDED_LINES = 5000;

/** The passage of each of the newest lines. */
export function newestPassages(catalogue: SearchIndex): Passage[] {
  return catalogue
    .newestFirst()
    .values()
    .map((id) => catalogue.page(id))
    .flatMap((page) => page.lines.map((_, line) => passagesAt(page, line)[0]!))
    .take(MAX_EMBEDDED_LINES)
    .toArray();
}

/** Merges the passages that keywords found with those of `newest` that are nearest in meaning. */
export async function withMeaning(
  embeddings: Embeddings,
  collection: string,
  query: string,
  { found, newest }: { found: Passage[]; newest: Passage[] },
): Promise<Passage[]> {
  const keyOf = ({ path, date, text }: Passage): string => `${path} ${date} ${text}`;
  const byKey = new Map(found.map((passage) => [keyOf(passage), passage]));
  const near = await embeddings.rank(collection, query, newest, ({ text }) => text);
  return fuse(
    found,
    near.map((passage) => byKey.get(keyOf(passage)) ?? passage),
  );
}
