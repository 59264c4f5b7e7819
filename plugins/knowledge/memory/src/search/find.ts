import type { Passage } from '@claw/core';
import { distance } from 'fastest-levenshtein';
import type { SearchIndex, Frequency } from './search-index.ts';
import { type Period, widened } from './dates.ts';
import { rank } from './rank.ts';
import { termsOf } from './terms.ts';

const MAX_TERMS = 64;
/** This many pages are read line by line. */
const SHORTLIST = 40;
/** To choose them, the rarest terms are looked up until they have led to this many pages. */
const MAX_SCORED_PAGES = 2500;

/** Searches by keywords and dates. Any one term is enough for a hit, and so is the date. */
export function find(catalogue: SearchIndex, query: string, periods: Period[], limit: number): Passage[] {
  const known = [...new Set(termsOf(query))]
    .slice(0, MAX_TERMS)
    .flatMap((term) => catalogue.frequencies(term)[0] ?? correction(catalogue, term) ?? []);
  const size = Math.max(SHORTLIST, limit);
  const ids = catalogue.matching(rarest(known), size);
  if (periods.length > 0) {
    const terms = known.map(({ term }) => term);
    ids.push(
      ...catalogue.matching(terms, Math.ceil(size / 2), periods.map(widened)),
      ...catalogue.dated(periods, limit),
    );
  }

  const weights = new Map(known.map(({ term, uses }) => [term, Math.log(1 + catalogue.lines / uses)]));
  const pages = Array.from(new Set(ids), (id) => catalogue.page(id));
  return rank(pages, { weights, periods }, limit);
}

function rarest(known: Frequency[]): string[] {
  const terms: string[] = [];
  let total = 0;
  for (const { term, pages } of known.toSorted((a, b) => a.pages - b.pages)) {
    if (total >= SHORTLIST && total + pages > MAX_SCORED_PAGES) break;
    terms.push(term);
    total += pages;
  }
  return terms;
}

/** A longer word that is found nowhere may be a slip for one that is a letter away. */
function correction(catalogue: SearchIndex, term: string): Frequency | undefined {
  if (!/^[a-z]{6,}$/.test(term)) return undefined;
  const start = term.slice(0, 3);
  return catalogue.frequencies(start, `${start}{`).find((each) => distance(each.term, term) === 1);
}
