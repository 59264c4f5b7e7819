import { convert } from 'html-to-text';
import { Parser } from 'htmlparser2';

/** The time to parse a page grows with the square of its depth. */
const MAX_DEPTH = 512;
const MAX_TRUNCATED_CHARS = 2 * 1024 * 1024;

export interface TextOptions {
  /** Keeps only the elements that match this CSS selector. */
  selector?: string;
  /** Writes each link's address after its words. */
  showLinks?: boolean;
  /** Leaves out what is too long or nests too deeply. The default is to throw. */
  truncate?: boolean;
}

/** The plain text that a reader sees, with each paragraph and table cell on a line of its own. */
export function htmlToText(html: string, { selector, showLinks, truncate }: TextOptions = {}): string {
  if (!truncate) assertShallow(html);
  return convert(html, {
    wordwrap: false,
    limits: truncate ? { maxInputLength: MAX_TRUNCATED_CHARS, maxDepth: MAX_DEPTH } : {},
    baseElements: { selectors: [selector ?? 'body'], returnDomByDefault: !selector },
    selectors: [
      { selector: 'a', options: { ignoreHref: !showLinks } },
      { selector: 'img', format: 'skip' },
      ...['tr', 'td', 'th'].map((cell) => ({ selector: cell, format: 'block' })),
    ],
  });
}

function assertShallow(html: string): void {
  let depth = 0;
  const parser = new Parser({
    onopentagname() {
      if (++depth > MAX_DEPTH) throw new Error(`Its elements are nested more than ${MAX_DEPTH} deep.`);
    },
    onclosetag: () => depth--,
  });
  parser.end(html);
}
