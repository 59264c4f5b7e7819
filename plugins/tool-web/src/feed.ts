import { clip, oneLine } from '@claw/core/lib';
import { parseFeed } from 'htmlparser2';
import { absolute, fragmentMarkdown } from './html.ts';

const SUMMARY_CHARACTERS = 1000;

/** The entries of an RSS or Atom feed. Nothing for other XML. */
export function feedMarkdown(xml: string, url: string): string | undefined {
  const feed = parseFeed(xml);
  if (!feed) return undefined;
  const entries = feed.items.map(({ title = '', link, pubDate, description = '' }) => {
    const summary = clip(fragmentMarkdown(description, url), SUMMARY_CHARACTERS);
    const day = pubDate?.toJSON()?.slice(0, 10);
    return [`## ${oneLine(title, 300)}`, link && absolute(link, url), day, summary]
      .filter(Boolean)
      .join('\n');
  });
  return [`# ${oneLine(feed.title ?? 'Feed', 300)}`, ...entries].join('\n\n');
}
