import { type Span, spansAround } from './spans.ts';

type Measure = (markdown: string) => number;

interface Splitting {
  text: string;
  limit: number;
  measure: Measure;
  spans: (Span | undefined)[];
}

/** A piece of source is at most this many times the limit, however little of it the platform counts. */
const MAX_SOURCE_RATIO = 2;
/** The harm of a cut through a marker or an address. It outweighs any number of cuts that can be mended. */
const TORN_MARKUP_HARM = 100;

/**
 * Splits Markdown into pieces that each measure at most `limit`, none of them blank. Only white space at
 * the cuts is dropped. Markup stays whole if it fits a piece, and is otherwise closed and opened again.
 * A character is cut only if it is longer than a piece, and a code point never.
 */
export function splitMarkdown(text: string, limit: number, measure: Measure = (t) => t.length): string[] {
  const source = text.replaceAll('\r\n', '\n').trimEnd();
  if (!source) return [];
  if (source.length <= limit * MAX_SOURCE_RATIO && measure(source) <= limit) return [source];

  const splitting = { text: source, limit, measure, spans: spansAround(source) };
  const pieces: string[] = [];
  for (let start = skipSpace(splitting, 0); start < source.length;) {
    const cut = nextCut(splitting, start, mendedPiece) ?? nextCut(splitting, start, plainPiece);
    if (!cut) throw new RangeError(`A limit of ${limit} is too small to hold a character.`);
    if (source.slice(start, cut.end).trim()) pieces.push(cut.piece);
    start = skipSpace(splitting, cut.end);
  }
  return pieces;
}

/** Tries the best cut within ever less room, until the piece fits. */
function nextCut(
  splitting: Splitting,
  start: number,
  make: typeof plainPiece,
): { end: number; piece: string } | undefined {
  const { limit, measure, spans } = splitting;
  const furthest = start + limit * MAX_SOURCE_RATIO;
  for (let room = limit * MAX_SOURCE_RATIO; room >= 1;) {
    const end = wholeCharacter(splitting.text, start, bestEnd(splitting, start, room));
    // A link counts for less than its source on most platforms, so it may fit although it passes the room.
    const spanEnd = harm(splitting, end) >= TORN_MARKUP_HARM ? spans[end]!.end : Infinity;
    let size = 0;
    for (const candidate of spanEnd <= furthest ? [spanEnd, end] : [end]) {
      const piece = make(splitting, start, candidate);
      size = measure(piece);
      if (size <= limit) return { end: candidate, piece };
    }
    const length = Math.min(room, end - start);
    room = Math.min(length - 1, Math.ceil((length * limit) / size));
  }
  return undefined;
}

/** The least harmful place, and among those the best break. A piece under half full is a poor trade for one. */
function bestEnd(splitting: Splitting, start: number, room: number): number {
  if (start + room >= splitting.text.length) return splitting.text.length;
  let best = { end: start + 1, score: -Infinity };
  for (let end = start + 1; end <= start + room; end++) {
    const strength = breakStrength(splitting.text, end);
    const score = (end - start > room / 2 ? strength : Math.min(strength, 0.5)) - 10 * harm(splitting, end);
    if (score >= best.score) best = { end, score };
  }
  return best.end;
}

/** From 4 at a paragraph's end, through a line's, a sentence's and a word's, to 0 within a word. */
function breakStrength(text: string, place: number): number {
  const [before, after] = [text[place - 1]!, text[place]!];
  if (after === '\n') return text[place + 1] === '\n' ? 4 : 3;
  if (after === ' ' || after === '\t') return '.!?…'.includes(before) ? 2 : Number(before.trim() !== '');
  return '。！？'.includes(before) ? 2 : 0;
}

/** Cutting a span that is longer than a piece does no harm, since it must be cut somewhere. */
function harm({ spans, limit }: Splitting, place: number): number {
  let total = 0;
  for (let span = spans[place]; span; span = span.parent) {
    if (!inContent(span, place)) total += TORN_MARKUP_HARM;
    else if (span.end - span.start <= limit) total += 1;
    else if (span.close.startsWith(']')) total += TORN_MARKUP_HARM;
  }
  return total;
}

function inContent(span: Span, place: number): boolean {
  return span.from < place && place < span.to;
}

function wholeCharacter(text: string, start: number, end: number): number {
  const graphemes = new Intl.Segmenter().segment(text.slice(start, end + 2));
  const whole = graphemes.containing(end - start)?.index ?? end - start;
  if (whole > 0) return start + whole;
  if (text.codePointAt(end - 1)! <= 0xffff) return end;
  return end - 1 > start ? end - 1 : end + 1;
}

/** Where the piece after a cut begins. A line keeps its indentation, and code keeps its spaces. */
function skipSpace({ text, spans }: Splitting, cut: number): number {
  const verbatim = spans[cut]?.verbatim || spans[cut]?.parent?.verbatim;
  if (verbatim) return text[cut] === '\n' ? cut + 1 : cut;
  let [place, lineStart] = [cut, cut === 0 ? 0 : -Infinity];
  for (; /\s/.test(text[place] ?? ''); place++) if (text[place] === '\n') lineStart = place + 1;
  return place - lineStart <= 16 ? lineStart : place;
}

function plainPiece({ text }: Splitting, start: number, end: number): string {
  return text.slice(start, end).trimEnd();
}

function mendedPiece(splitting: Splitting, start: number, end: number): string {
  const opening = spansToMend(splitting, start).map(({ open }) => open);
  const closing = spansToMend(splitting, end).map(({ close }) => close);
  const piece = opening.toReversed().join('') + plainPiece(splitting, start, end) + closing.join('');
  return start > 0 && inList(splitting, start) ? outdent(piece, splitting.text[start - 1] === '\n') : piece;
}

/** The spans to mend at a cut, innermost first. Markers that would take most of a piece are not repeated. */
function spansToMend({ spans, limit }: Splitting, place: number): Span[] {
  const found: Span[] = [];
  for (let span = spans[place]; span; span = span.parent) {
    const inside = span.start < place && span.from <= place && place <= span.to;
    if (inside && span.open.length + span.close.length <= limit / 2) found.push(span);
  }
  return found;
}

/** Whether the last line before `place` with no indentation is a list item, or is too far back to tell. */
function inList({ text, limit }: Splitting, place: number): boolean {
  const from = Math.max(place - limit * MAX_SOURCE_RATIO, 0);
  const lines = text
    .slice(from, place)
    .split('\n')
    .slice(from > 0 ? 1 : 0);
  return /^(?:[-+*]|\d+[.)]) /.test(lines.findLast((line) => /^\S/.test(line)) ?? '- ');
}

/** Away from the items that they were nested in, indented lines would be read as code. */
function outdent(piece: string, startsLine: boolean): string {
  const indents = startsLine ? /^ *(?=[^ \n])/gm : /(?<=\n) *(?=[^ \n])|^ +/g;
  let margin = Infinity;
  return piece.replaceAll(indents, (indent) => indent.slice((margin = Math.min(margin, indent.length))));
}
