import { hash } from 'node:crypto';
import { type FeedEntry, htmlToText, parseFeed, resolveLink } from '@claw/core/lib/web';
import { oneLine } from '@claw/core/lib';
import type { Element } from 'domhandler';
import { DomUtils, parseDocument } from 'htmlparser2';
import { type Page, request, succeeded } from '../../lib/http.ts';

export interface Item {
  /** The same for as long as the feed lists it. */
  key: string;
  title: string;
  link?: string;
  time?: number;
  summary: string;
}

export interface Feed {
  url: string;
  title: string;
  /** Newest first. */
  items: Item[];
}

/** Reads a feed, or the feed that a web page announces. */
export async function fetchFeed(url: string): Promise<Feed> {
  const page = succeeded(await request(url));
  const feed = readFeed(url, page);
  if (feed) return feed;
  const announced = findAnnouncedFeed(page);
  const found = announced && readFeed(announced, succeeded(await request(announced)));
  if (found) return found;
  throw new Error(`${url} is not an RSS or Atom feed, and does not name one.`);
}

function readFeed(url: string, page: Page): Feed | undefined {
  const feed = parseFeed(page.text, page.url);
  if (!feed) return undefined;
  const items = new Map(feed.entries.map(toItem).map((item) => [item.key, item]));
  return {
    url,
    title: oneLine(feed.title, 100) || new URL(url).host,
    items: [...items.values()].toSorted((a, b) => (b.time ?? 0) - (a.time ?? 0)),
  };
}

function toItem(entry: FeedEntry): Item {
  const { id, link, time } = entry;
  const title = oneLine(entry.title, 200);
  const summary = oneLine(htmlToText(entry.summaryHtml), 300);
  const identity = id || `${link} ${title || summary}`;
  const key = hash('sha256', identity, 'base64url').slice(0, 16);
  return { key, title: title || '(no title)', link, time, summary };
}

function findAnnouncedFeed({ text, url }: Page): string | undefined {
  const isFeedLink = ({ name, attribs }: Element): boolean =>
    name === 'link' && /^application\/(rss|atom)\+xml$/i.test(attribs.type ?? '');
  return resolveLink(DomUtils.findOne(isFeedLink, parseDocument(text).children)?.attribs.href, url);
}
