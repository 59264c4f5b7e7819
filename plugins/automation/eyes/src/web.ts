import { clip, oneLine } from '@claw/core/lib';
import { convert } from 'html-to-text';
import { parseFeed, Parser } from 'htmlparser2';
import type { Sight } from './types.ts';

const SHOWN_CHARACTERS = 2000;
const MAX_DEPTH = 512;
/** An entry that has left the feed is remembered, since feeds bring old ones back. */
const REMEMBERED_ENTRIES = 5000;

/** Compares the lines that a reader sees, so markup, scripts and the order of lines change nothing. */
export function lookAtPage(
  url: string,
  selector: string | undefined,
  { text, type }: { text: string; type: string },
  known?: string[],
): Sight<string[]> {
  const visible = /html/i.test(type) ? textOf(text, selector) : text;
  const lines = new Set(visible.split(/[\r\n]+/).flatMap((line) => line.trim() || []));
  if (!known && selector && lines.size === 0) throw new Error(`"${selector}" matches no text in ${url}.`);

  const before = new Set(known ?? lines);
  const show = (some: Set<string>): string => clip([...some].join('\n'), SHOWN_CHARACTERS);
  const [added, removed] = [show(lines.difference(before)), show(before.difference(lines))];
  return {
    state: [...lines],
    events: added || removed ? [{ type: 'page.changed', url, added, removed }] : [],
  };
}

/** Finds the entries of an RSS or Atom feed that it has not seen, oldest first. */
export function lookAtFeed(url: string, text: string, known?: string[]): Sight<string[]> {
  const feed = parseFeed(shallow(text, true));
  if (!feed) throw new Error(`${url} is not an RSS or Atom feed. For a page, use the detector page.change.`);

  const entries = new Map(
    feed.items.map((item) => [item.id ?? item.link ?? item.title ?? item.description, item]),
  );
  const seen = new Set<string | undefined>(known ?? entries.keys());
  const events = [...entries]
    .filter(([key]) => key !== undefined && !seen.has(key))
    .map(([, { title = '', link = '', description = '' }]) => ({
      type: 'feed.entry',
      url,
      title: oneLine(title, 300),
      link: oneLine(link, 1000),
      summary: oneLine(textOf(description), 500),
    }));
  const keys = [...new Set([...entries.keys(), ...seen])].filter((key) => key !== undefined);
  return { state: keys.slice(0, entries.size + REMEMBERED_ENTRIES), events: events.toReversed() };
}

function textOf(html: string, selector?: string): string {
  return convert(shallow(html), {
    wordwrap: false,
    baseElements: { selectors: [selector ?? 'body'], returnDomByDefault: !selector },
    selectors: [
      { selector: 'a', options: { ignoreHref: true } },
      { selector: 'img', format: 'skip' },
      ...['tr', 'td', 'th'].map((cell) => ({ selector: cell, format: 'block' })),
    ],
  });
}

/** Returns the markup, unless it nests too deeply: the time to parse it grows with the square of its depth. */
function shallow(markup: string, xmlMode = false): string {
  let depth = 0;
  const onopentagname = (): void => {
    if (++depth > MAX_DEPTH) throw new Error(`Its elements are nested more than ${MAX_DEPTH} deep.`);
  };
  new Parser({ onopentagname, onclosetag: () => depth-- }, { xmlMode }).end(markup);
  return markup;
}
