// Finds the markup that a cut would damage. A Markdown parser gives no offsets inside lists and quotes, and
// takes quadratic time on unpaired markers, so this reads only what a cut needs, in one pass.

/** A stretch of text that belongs together. Spans nest, and never overlap otherwise. */
export interface Span {
  start: number;
  end: number;
  /** The part between the markers. It is empty in a span that has no good place for a cut. */
  from: number;
  to: number;
  /** What ends the span before a cut, and what begins it again after. */
  close: string;
  open: string;
  /** Spaces in it are content. */
  verbatim?: boolean;
  parent?: Span;
}

interface Line {
  text: string;
  start: number;
  end: number;
}

const MAX_EMPHASIS_LEVELS = 12;
const FENCE_LINE = /^([ \t>]*(?:(?:[-+*]|\d{1,9}[.)]) +)?)(`{3,}(?=[^`]*$)|~{3,})(.*)/;
const TABLE_RULE = /^[\s>|:]*-[-\s|:]*$/;
const BLOCK_START = /^[\s>]*(?:$|\||(?:[-+*]|#{1,6}|\d{1,9}[.)])\s)/;
const INLINE = new RegExp(
  [
    /(?<!`)(?<ticks>`{1,3})(?!`).+?(?<!`)\k<ticks>(?!`)/,
    /(?<label>!?\[)[^[\]]*(?:\[[^[\]]*\][^[\]]*)?(?<target>\]\([^()]*(?:\([^()]*\)[^()]*)?\))/,
    /(?<run>\*+|_+|~~)/,
    /\\[!-~]|&#?\w{1,32};|<[^\s<>]+>|https?:\/\/[^\s<>*`]*[^\s<>*`_~]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** For each place between two units of `text`, the innermost span that a cut there would divide. */
export function spansAround(text: string): (Span | undefined)[] {
  const spans = findSpans(text).toSorted((a, b) => a.start - b.start || b.end - a.end);
  let current: Span | undefined;
  let next = 0;
  return Array.from({ length: text.length + 1 }, (_, place) => {
    while (current && current.end <= place) current = current.parent;
    const around = current;
    while (spans[next]?.start === place) current = Object.assign(spans[next++]!, { parent: current });
    return around;
  });
}

function findSpans(text: string): Span[] {
  let end = -1;
  const lines = text
    .split('\n')
    .map((line) => ({ text: line, start: end + 1, end: (end += line.length + 1) }));
  const spans: Span[] = [];
  let openers: number[] = [];
  let blockEnd = -1;
  let inFence = false;

  for (const [index, line] of lines.entries()) {
    if (line.start > blockEnd) {
      const block = fenceAt(text, lines, index) ?? tableAt(lines, index);
      if (block) spans.push(block);
      if (block || blockEnd === line.start - 1) openers = [];
      blockEnd = block?.end ?? blockEnd;
      inFence = block?.verbatim === true;
    }
    const inBlock = line.start <= blockEnd;
    const quoted = /^\s*>/.test(line.text);
    if (line.text && (inBlock || quoted)) spans.push(lineSpan(line));
    if (inBlock || quoted || BLOCK_START.test(line.text)) openers = [];
    if (!inFence) addInlineSpans(text, line, openers, spans);
    if (quoted) openers = [];
  }
  return spans;
}

function lineSpan({ text, start, end }: Line): Span {
  const [margin] = /^[\s>]*/.exec(text)!;
  return {
    start,
    end,
    from: start + margin.length,
    to: end,
    open: margin.includes('>') ? margin : '',
    close: '',
  };
}

function fenceAt(text: string, lines: Line[], index: number): Span | undefined {
  const first = lines[index]!;
  const [, prefix, fence, info] = FENCE_LINE.exec(first.text) ?? [];
  if (prefix === undefined || !fence) return undefined;

  const margin = prefix.replaceAll(/[^>\t]/g, ' ');
  const closes = (line: Line): boolean => {
    const [, before, marks, rest] = FENCE_LINE.exec(line.text) ?? [];
    if (before === undefined || before.length > margin.length + 3) return false;
    return before.trim() === margin.trim() && marks!.startsWith(fence) && !rest!.trim();
  };
  let last = index + 1;
  while (lines[last] && !closes(lines[last]!)) last++;

  const code = text.slice(first.end, lines[last]?.start);
  return {
    start: first.start,
    end: lines[last]?.end ?? text.length,
    from: first.end + code.length - code.trimStart().length,
    to: first.end + code.trimEnd().length,
    open: `${margin}${fence}${info}\n`,
    close: `\n${margin}${fence}`,
    verbatim: true,
  };
}

function tableAt(lines: Line[], index: number): Span | undefined {
  const isRow = (at: number): boolean => lines[at]?.text.includes('|') === true;
  if (!isRow(index) || !isRow(index + 1) || !TABLE_RULE.test(lines[index + 1]!.text)) return undefined;
  let last = index + 1;
  while (isRow(last + 1)) last++;
  const [header, rule, { end }] = [lines[index]!, lines[index + 1]!, lines[last]!];
  return {
    start: header.start,
    end,
    from: rule.end + 1,
    to: end,
    open: `${header.text}\n${rule.text}\n`,
    close: '',
  };
}

/** `openers` holds the places of the emphasis marks that the paragraph has yet to close. */
function addInlineSpans(text: string, line: Line, openers: number[], spans: Span[]): void {
  for (const match of line.text.matchAll(INLINE)) {
    const { ticks, label, target, run } = match.groups!;
    const start = line.start + match.index;
    const end = start + match[0].length;
    if (run) pairEmphasis(text, start, end, openers, spans);
    else if (ticks) spans.push(between(start, end, ticks, ticks));
    else if (label) spans.push(between(start, end, label, target!));
    else spans.push({ start, end, from: start, to: start, open: '', close: '' });
  }
}

/** Each mark of a run counts by itself, so `**` is two spans, one inside the other. */
function pairEmphasis(text: string, start: number, end: number, openers: number[], spans: Span[]): void {
  const [before, mark, after] = [text[start - 1] ?? ' ', text[start]!, text[end] ?? ' '];
  const flanks = (inner: string, outer: string): boolean =>
    /\S/.test(inner) && !(/[\p{L}\p{N}]/u.test(outer) && (mark === '_' || /[\p{P}\p{S}]/u.test(inner)));

  let place = start;
  for (; place < end && flanks(before, after); place++) {
    const opener = openers.findLastIndex((at) => text[at] === mark);
    if (opener < 0) break;
    spans.push(between(openers.splice(opener)[0]!, place + 1, mark, mark));
  }
  for (; place < end && flanks(after, before); place++) {
    if (openers.push(place) > MAX_EMPHASIS_LEVELS) openers.shift();
  }
}

function between(start: number, end: number, open: string, close: string): Span {
  return { start, end, from: start + open.length, to: end - close.length, open, close };
}
