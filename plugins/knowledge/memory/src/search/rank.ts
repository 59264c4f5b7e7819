import type { Passage } from '@claw/core';
import { isListItem } from '../entries.ts';
import type { Page } from './search-index.ts';
import { nearness, type Period } from './dates.ts';

// A passage scores mostly by its own line, partly by its whole page, and by how near its date is.
const LINE_SHARE = 0.75;
const DATE_WEIGHT = 0.7;
/** What a term counts for in the line before or after, as in a question and its answer. */
const NEIGHBOUR = 0.5;
/** What two terms gain by standing together as they do in the query. */
const PHRASE = 0.3;
const LINE_LENGTH_PENALTY = 0.2;
// BM25's usual constants.
const SATURATION = 1.2;
const PAGE_LENGTH_PENALTY = 0.75;
/** People look for what somebody did or is, so a line gains by each sign that it tells of that. */
const PERSONAL_BOOST = 1.15;
const PERSONAL_SIGNS = [
  /\b(?:I|my|we)\b/i,
  /\b(?:yesterday|ago|last|next|recently|since|weekend|week|month|years?)\b/i,
];
/** So many sources get a turn before any has a second. */
const MIN_SOURCES_FIRST = 5;

export interface Query {
  /** Each term, in the order of the query, with how rare it is. */
  weights: Map<string, number>;
  periods: Period[];
}

interface Hit {
  page: Page;
  line: number;
  score: number;
}

/** The best passages of these pages. Of two that score the same, the newer leads. */
export function rank(pages: Page[], query: Query, limit: number): Passage[] {
  const terms = Array.from(query.weights.keys(), (term) => ` ${term} `);
  const weights = [...query.weights.values()];
  const sizes = pages.map((page) => sum(page.terms.map(({ length }) => length)));
  const usualPage = sum(sizes) / pages.length;
  const usualLine = sum(sizes) / sum(pages.map(({ lines }) => lines.length));

  const scored = pages.map((page, index) => {
    const held = terms.map((term) => page.terms.map((line) => line.includes(term)));
    const damping = SATURATION * lengthFactor(PAGE_LENGTH_PENALTY, sizes[index]! / usualPage);
    const counts = held.map((lines) => lines.filter(Boolean).length);
    return {
      page,
      whole: sum(counts.map((count, term) => (weights[term]! * count) / (count + damping))),
      lines: page.lines.map((_, line) => lineScore(page, line, { terms, weights, held, usualLine })),
    };
  });

  const bestPage = Math.max(...scored.map(({ whole }) => whole)) || 1;
  const bestLine = Math.max(...scored.map(({ lines }) => Math.max(...lines))) || 1;
  const hits = scored.flatMap(({ page, whole, lines }): Hit[] => {
    const near = nearness(page.date, query.periods);
    const base = ((1 - LINE_SHARE) * whole) / bestPage + DATE_WEIGHT * near;
    return lines
      .map((score, line) => ({ page, line, score: base + (LINE_SHARE * score) / bestLine }))
      .filter(({ line }) => lines[line]! > 0 || (near === 1 && !page.lines[line]!.startsWith('#')));
  });
  hits.sort((a, b) => b.score - a.score || compareDates(b.page, a.page));
  return passagesOf(varied(hits), limit);
}

interface Evidence {
  terms: string[];
  weights: number[];
  /** For each term, whether each line holds it. */
  held: boolean[][];
  usualLine: number;
}

function lineScore(page: Page, line: number, { terms, weights, held, usualLine }: Evidence): number {
  if (!held.some((lines) => lines[line])) return 0;
  const own = page.terms[line]!;
  const worth = 1 / lengthFactor(LINE_LENGTH_PENALTY, own.length / usualLine);
  let score = 0;
  held.forEach((lines, term) => {
    const weight = weights[term]!;
    score += weight * Math.max(lines[line] ? worth : 0, lines[line - 1] || lines[line + 1] ? NEIGHBOUR : 0);
    if (lines[line] && held[term - 1]?.[line] && own.includes(terms[term - 1]! + terms[term]!.slice(1))) {
      score += PHRASE * Math.min(weight, weights[term - 1]!);
    }
  });
  // A line that opens with a term of the query is usually said by it or about it.
  const signs = [
    terms.some((term) => own.startsWith(term)),
    ...PERSONAL_SIGNS.map((sign) => sign.test(page.lines[line]!)),
  ];
  return score * PERSONAL_BOOST ** signs.filter(Boolean).length;
}

function varied(hits: Hit[]): Set<Hit> {
  const leaders = new Map<string, Hit>();
  for (const hit of hits) {
    const source = `${hit.page.path} ${hit.page.date}`;
    if (!leaders.has(source)) leaders.set(source, hit);
    if (leaders.size === MIN_SOURCES_FIRST) break;
  }
  return new Set([...leaders.values(), ...hits]);
}

/** No line is shown twice from one day of one source. */
function passagesOf(hits: Iterable<Hit>, limit: number): Passage[] {
  const passages: Passage[] = [];
  const shown = new Set<string>();
  for (const { page, line } of hits) {
    const keyOf = (text: string): string => `${page.path} ${page.date} ${text}`;
    if (shown.has(keyOf(page.lines[line]!))) continue;
    for (const passage of passagesAt(page, line)) {
      const lines = passage.text.split('\n');
      if (!shown.has(keyOf(lines[0]!))) passages.push(passage);
      for (const text of lines) shown.add(keyOf(text));
    }
    if (passages.length >= limit) break;
  }
  return passages.slice(0, limit);
}

/**
 * A list item stands alone. Other lines come with the next, which often answers or completes them. It is a
 * passage of its own where only one of the two is untrusted.
 */
export function passagesAt({ path, date, untrusted, lines }: Page, line: number): Passage[] {
  const shown = lines.slice(line, line + (isListItem(lines[line]!) ? 1 : 2));
  return Array.from(
    Map.groupBy(shown, (_, offset) => untrusted[line + offset] || undefined),
    ([mark, texts]) => ({ path, text: texts.join('\n'), date, untrusted: mark }),
  );
}

function compareDates({ date: a = '9999' }: Page, { date: b = '9999' }: Page): number {
  return Number(a > b) - Number(a < b);
}

function lengthFactor(penalty: number, relativeLength: number): number {
  return 1 - penalty + penalty * relativeLength;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
