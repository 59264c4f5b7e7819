// The one analyser behind every search. It has an entry point of its own, so that it can be imported lazily.
import { stopwords } from '@orama/stopwords/english';
import { stem } from 'porter2';

const STOP_WORDS = new Set([...stopwords, 'a']);
/** Scripts that are written without spaces, or that join particles to their words. */
const UNSPACED = String.raw`[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{scx=Hang}\p{scx=Thai}]&&[\p{L}\p{M}]]`;
const LETTER = String.raw`[[\p{L}\p{M}\p{N}]--${UNSPACED}]`;
/** A run of more than 48 letters is a hash or encoded data, and counts as several words. */
const WORD = new RegExp(`${LETTER}{1,48}(?:'(?:s|t|re|ve|ll|d|m)(?!${LETTER}))?|${UNSPACED}+`, 'gv');
const IS_UNSPACED = new RegExp(`^${UNSPACED}`, 'v');

// The usual constants of BM25: how soon repeats stop counting, and how much a long text is marked down.
const SATURATION = 1.2;
const LENGTH_PENALTY = 0.75;
// Those of pseudo-relevance feedback.
const FEEDBACK_HITS = 10;
const FEEDBACK_TERMS = 10;
const FEEDBACK_WEIGHT = 0.5;
// That of rank fusion.
const FUSION_DAMPING = 60;

/**
 * The terms to index or to search for, in order and with repeats. They hold only letters, marks and digits,
 * so they are safe to quote in any query language. English words are stemmed and its stop words dropped.
 * Chinese, Japanese, Korean and Thai give each character and each pair of neighbours.
 */
export function analyse(text: string): string[] {
  return wordsOf(text).flatMap(termsOf);
}

function wordsOf(text: string): string[] {
  return fold(text).match(WORD) ?? [];
}

function termsOf(word: string): string[] {
  if (IS_UNSPACED.test(word)) return charactersAndPairs(word);
  return STOP_WORDS.has(word) ? [] : [stem(word.replace(/'.*/, ''))];
}

/** Evens out letter case, width, accents and apostrophes. */
function fold(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replaceAll(/[\u0300-\u036F]/g, '')
    .replaceAll('’', "'")
    .normalize('NFC');
}

function charactersAndPairs(run: string): string[] {
  const characters = Array.from(run);
  return [...characters, ...characters.slice(1).map((second, index) => characters[index] + second)];
}

/** How alike two texts are, from 0 to 1, by the share of terms that they have in common. */
export function similarity(a: string, b: string): number {
  const [first, second] = [new Set(analyse(a)), new Set(analyse(b))];
  return (2 * first.intersection(second).size) / (first.size + second.size || 1);
}

export interface Hit<Item> {
  item: Item;
  score: number;
}

interface Entry<Item> {
  item: Item;
  position: number;
  counts: Map<string, number>;
  length: number;
}

/** Ranks items by BM25. Any one term of a query is enough for a hit. */
export class TextIndex<Item> {
  readonly #postings = new Map<string, Entry<Item>[]>();
  readonly #total: number;
  #averageLength = 0;

  constructor(items: Item[], textOf: (item: Item) => string) {
    this.#total = items.length;
    // Most words come up many times, and stemming is the costly step.
    const known = new Map<string, string[]>();
    for (const [position, item] of items.entries()) {
      const entry = { item, position, counts: new Map<string, number>(), length: 0 };
      for (const word of wordsOf(textOf(item))) {
        const terms = known.get(word) ?? known.set(word, termsOf(word)).get(word)!;
        for (const term of terms) add(entry.counts, term, 1);
        entry.length += terms.length;
      }
      this.#averageLength += entry.length / items.length;
      for (const term of entry.counts.keys()) {
        if (!this.#postings.get(term)?.push(entry)) this.#postings.set(term, [entry]);
      }
    }
  }

  /**
   * Best first, with equal scores in the order of the items. With `feedback`, a hit also gains from the
   * terms that are typical of the best hits, which helps where a query and its answer differ in wording.
   */
  search(query: string, limit: number, { feedback = false } = {}): Hit<Item>[] {
    const scores = this.#score(new Map(analyse(query).map((term) => [term, 1])));
    if (feedback) {
      for (const [entry, gain] of this.#score(this.#typicalTerms(best(scores, FEEDBACK_HITS)))) {
        if (scores.has(entry)) add(scores, entry, gain);
      }
    }
    return best(scores, limit).map(([{ item }, score]) => ({ item, score }));
  }

  #score(weights: Map<string, number>): Map<Entry<Item>, number> {
    const scores = new Map<Entry<Item>, number>();
    for (const [term, weight] of weights) {
      const worth = weight * this.#rarity(term);
      for (const entry of this.#postings.get(term) ?? []) {
        const count = entry.counts.get(term)!;
        const damping = 1 - LENGTH_PENALTY + (LENGTH_PENALTY * entry.length) / this.#averageLength;
        add(scores, entry, (worth * count) / (count + SATURATION * damping));
      }
    }
    return scores;
  }

  #typicalTerms(hits: [Entry<Item>, number][]): Map<string, number> {
    const weights = new Map<string, number>();
    for (const [{ counts, length }, score] of hits) {
      for (const [term, count] of counts) add(weights, term, (score * count * this.#rarity(term)) / length);
    }
    const top = [...weights].toSorted(([, a], [, b]) => b - a).slice(0, FEEDBACK_TERMS);
    return new Map(top.map(([term, weight]) => [term, (FEEDBACK_WEIGHT * weight) / top[0]![1]]));
  }

  #rarity(term: string): number {
    const holders = this.#postings.get(term)?.length ?? 0;
    return Math.log(1 + (this.#total - holders + 0.5) / (holders + 0.5));
  }
}

function best<Item>(scores: Map<Entry<Item>, number>, limit: number): [Entry<Item>, number][] {
  return [...scores]
    .toSorted(([a, first], [b, second]) => second - first || a.position - b.position)
    .slice(0, limit);
}

function add<Key>(totals: Map<Key, number>, key: Key, amount: number): void {
  totals.set(key, (totals.get(key) ?? 0) + amount);
}

/** Merges rankings by reciprocal rank, which needs no scale common to their scores. Ties go to the first. */
export function fuse<Item>(...rankings: Item[][]): Item[] {
  const scores = new Map<Item, number>();
  for (const ranking of rankings)
    ranking.forEach((item, rank) => add(scores, item, 1 / (FUSION_DAMPING + rank)));
  return [...scores].toSorted(([, a], [, b]) => b - a).map(([item]) => item);
}
