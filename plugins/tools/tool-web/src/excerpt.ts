const MAX_PASSAGES = 20;
const MATCH_MARGIN_CHARS = 200;
const MAX_GAP_CHARS = 200;
/** Further than this from a space, as in Chinese, a cut may fall inside a word. */
const MAX_WORD_CHARS = 1000;
/** It ends at a bracket that it did not open, as in a Markdown link. */
const URL_IN_TEXT = /https?:\/\/(?:(?!\]\()[^\s<>"`\\()、。，（）]|\([^\s<>"`\\()]*\))+/g;

/** At most `room` characters from `offset` on, and how to get the rest. */
export function readPart(text: string, offset: number, room: number): string {
  if (offset >= text.length) throw new Error(`it has only ${text.length} characters`);
  const end = cutAt(text, offset + room, Math.min(MAX_WORD_CHARS, room / 2));
  if (offset === 0 && end === text.length) return text;
  const more =
    end < text.length ? `For more, call again with offset ${end}, or with find.` : 'That is the end.';
  return `${text.slice(offset, end)}\n\n[Characters ${offset} to ${end} of ${text.length}. ${more}]`;
}

/**
 * The passages from `offset` on that hold `wanted`, each with its own offset. Letter case does not count, and nor
 * does the spacing between words, since a PDF breaks its lines anywhere.
 */
export function findPassages(
  text: string,
  wanted: string,
  offset: number,
  room: number,
  unsearched?: string,
): string {
  const words = wanted.split(/\s+/).map((word) => RegExp.escape(word));
  const pattern = new RegExp(words.join(`\\s{1,${MAX_GAP_CHARS}}`), 'giu');
  pattern.lastIndex = offset;
  const passages: string[] = [];
  let shownTo = 0;
  for (let match; (match = pattern.exec(text));) {
    if (pattern.lastIndex <= shownTo) continue;
    const start = cutAt(text, match.index - MATCH_MARGIN_CHARS, MATCH_MARGIN_CHARS);
    const end = cutAt(text, pattern.lastIndex + 2 * MATCH_MARGIN_CHARS, MATCH_MARGIN_CHARS);
    const passage = `[At offset ${start}]\n${text.slice(start, end).trimEnd()}`;
    room -= passage.length + 2;
    if (passages.length === MAX_PASSAGES || (room < 0 && passages.length > 0))
      return [...passages, `[For more matches, call again with offset ${match.index}.]`].join('\n\n');
    passages.push(passage);
    shownTo = end;
  }
  const where = offset > 0 ? `from offset ${offset} on, of` : 'in';
  const none = [`No match ${where} its ${text.length} characters.`, unsearched].filter(Boolean).join(' ');
  return passages.join('\n\n') || `[${none}]`;
}

/** The URLs in a text. The marks at the end of each may belong to the URL or to the sentence, so it is given both ways. */
export function findUrls(text: string): string[] {
  return (text.match(URL_IN_TEXT) ?? []).flatMap((url) => [url, url.replace(/[.,;:!?'*_\]]{1,4}$/, '')]);
}

/** A place at most `slack` before `at` that splits no word or URL, and never a character. */
function cutAt(text: string, at: number, slack: number): number {
  if (at <= 0 || at >= text.length) return at <= 0 ? 0 : text.length;
  const from = Math.max(0, Math.ceil(at - slack));
  const tail = text.slice(from, at);
  const gap = ['\n', ' ', ','].map((mark) => tail.lastIndexOf(mark)).find((index) => index >= 0);
  if (gap !== undefined) return from + gap + 1;
  return text.codePointAt(at - 1)! > 0xff_ff ? at - 1 : at;
}
