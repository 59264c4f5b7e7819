import { clip, oneLine } from '@claw/core/lib';
import { DomUtils, parseDocument } from 'htmlparser2';
import { toAbsoluteUrl, fragmentMarkdown } from './markdown.ts';
import type { ReadOptions } from './read.ts';

const MAX_SUMMARY_CHARS = 1000;

/** The entries of an RSS or Atom feed: summaries, or with `full` all their content. Nothing for other XML. */
export function feedMarkdown(xml: string, { url, full }: ReadOptions): string | undefined {
  const document = parseDocument(xml, { xmlMode: true });
  const feed = DomUtils.getFeed(document.children);
  if (!feed) return undefined;
  const items = full ? DomUtils.getElementsByTagName(feed.type === 'atom' ? 'entry' : 'item', document) : [];
  const entries = feed.items.map(({ title = '', link, pubDate, description = '' }, index) => {
    const content = DomUtils.getElementsByTagName(
      (name) => /^content(:encoded)?$/.test(name),
      items[index] ?? [],
    );
    const parts = new Set([description, DomUtils.textContent(content).trim()]);
    const summary = clip(fragmentMarkdown([...parts].join('<p>'), url), full ? Infinity : MAX_SUMMARY_CHARS);
    const day = pubDate?.toJSON()?.slice(0, 10);
    return [`## ${oneLine(title, 300)}`, link && toAbsoluteUrl(link, url), day, summary]
      .filter(Boolean)
      .join('\n');
  });
  return [`# ${oneLine(feed.title ?? 'Feed', 300)}`, ...entries].join('\n\n');
}
