import { htmlToText, parseFeed } from '@claw/core/lib/web';
import { clip, oneLine } from '@claw/core/lib';
import type { LookResult } from './types.ts';

const MAX_SHOWN_CHARS = 2000;
/** An entry that has left the feed is remembered, since feeds bring old ones back. */
const MAX_PAST_ENTRIES = 5000;

/** Compares the lines that a reader sees, so markup, scripts and the order of lines change nothing. */
export function lookAtPage(
  { url, selector }: { url: string; selector?: string },
  { text, type }: { text: string; type: string },
  known?: string[],
): LookResult<string[]> {
  const visible = /html/i.test(type) ? htmlToText(text, { selector }) : text;
  const lines = new Set(visible.split(/[\r\n]+/).flatMap((line) => line.trim() || []));
  if (!known && selector && lines.size === 0) throw new Error(`"${selector}" matches no text in ${url}.`);

  const before = new Set(known ?? lines);
  const show = (some: Set<string>): string => clip([...some].join('\n'), MAX_SHOWN_CHARS);
  const added = show(lines.difference(before));
  const removed = show(before.difference(lines));
  return {
    state: [...lines],
    events: added || removed ? [{ type: 'page.changed', url, added, removed }] : [],
  };
}

/** Finds the entries of a feed that it has not seen, oldest first. */
export function lookAtFeed(url: string, text: string, known?: string[]): LookResult<string[]> {
  const feed = parseFeed(text, url);
  if (!feed) throw new Error(`${url} is not an RSS or Atom feed. Watch it as a page instead.`);

  const entries = new Map(feed.entries.flatMap((entry) => (entry.key ? [[entry.key, entry]] : [])));
  const seen = new Set(known ?? entries.keys());
  const events = [...entries]
    .filter(([key]) => !seen.has(key))
    .map(([, { title, link = '', summaryHtml }]) => ({
      type: 'feed.entry',
      url,
      title: oneLine(title, 300),
      link: oneLine(link, 1000),
      summary: oneLine(htmlToText(summaryHtml), 500),
    }));
  const keys = [...new Set([...entries.keys(), ...seen])];
  return { state: keys.slice(0, entries.size + MAX_PAST_ENTRIES), events: events.toReversed() };
}
