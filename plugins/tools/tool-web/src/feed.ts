import { clip, oneLine } from '@claw/core/lib';
import { parseFeed } from '@claw/core/lib/web';
import { fragmentMarkdown, toAbsoluteUrl } from './markdown.ts';
import type { ReadOptions } from './read.ts';

const MAX_SUMMARY_CHARS = 1000;

/** The entries of an RSS or Atom feed: summaries, or with `full` all their content. Nothing for other XML. */
export function feedMarkdown(xml: string, { url, full }: ReadOptions): string | undefined {
  const feed = parseFeed(xml, url);
  if (!feed) return undefined;
  const entries = feed.entries.map(({ title, link, time, summaryHtml, contentHtml }) => {
    const html = full && contentHtml !== summaryHtml ? `${summaryHtml}<p>${contentHtml}` : summaryHtml;
    const text = clip(fragmentMarkdown(html, url), full ? Infinity : MAX_SUMMARY_CHARS);
    const day = time && new Date(time).toISOString().slice(0, 10);
    return [`## ${oneLine(title, 300)}`, toAbsoluteUrl(link, url), day, text].filter(Boolean).join('\n');
  });
  return [`# ${oneLine(feed.title || 'Feed', 300)}`, ...entries].join('\n\n');
}
