import { hash } from 'node:crypto';
import { oneLine } from '@claw/core/lib';
import { type Element, isCDATA, isTag } from 'domhandler';
import { DomUtils, parseDocument } from 'htmlparser2';
import { plainLine, textOf } from '../../lib/html.ts';
import { type Page, request, resolveLink, succeeded } from '../../lib/http.ts';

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
  const feed = parseFeed(url, page);
  if (feed) return feed;
  const announced = announcedFeed(page);
  const found = announced && parseFeed(announced, succeeded(await request(announced)));
  if (found) return found;
  throw new Error(`${url} is not an RSS or Atom feed, and does not name one.`);
}

function parseFeed(url: string, page: Page): Feed | undefined {
  const root = parseDocument(page.text, { xmlMode: true }).children.find(isTag);
  if (!root || !['rss', 'rdf:RDF', 'feed'].includes(root.name)) return undefined;
  const channel = child(root, 'channel') ?? root;
  // RSS 1.0 has its items beside the channel.
  const entries = [
    ...children(channel, 'item', 'entry'),
    ...(channel === root ? [] : children(root, 'item')),
  ];
  const items = new Map(entries.map((entry) => itemOf(entry, page.url)).map((item) => [item.key, item]));
  return {
    url,
    title: lineOf(child(channel, 'title'), 100) || new URL(url).host,
    items: [...items.values()].toSorted((a, b) => (b.time ?? 0) - (a.time ?? 0)),
  };
}

function itemOf(entry: Element, base: string): Item {
  const links = children(entry, 'link');
  const alternate = links.find(({ attribs }) => attribs.href && (attribs.rel ?? 'alternate') === 'alternate');
  const id = textOf(child(entry, 'guid', 'id'));
  const given = alternate?.attribs.href || textOf(links[0]) || (id.startsWith('http') ? id : undefined);
  const link = resolveLink(given, base);
  const title = lineOf(child(entry, 'title'), 200);
  const summary = lineOf(child(entry, 'description', 'summary', 'content:encoded', 'content'), 300);
  const identity = id || `${link} ${title || summary}`;
  return {
    key: hash('sha256', identity, 'base64url').slice(0, 16),
    title: title || '(no title)',
    link,
    time: Date.parse(textOf(child(entry, 'pubDate', 'published', 'dc:date', 'updated'))) || undefined,
    summary,
  };
}

/** Titles and Atom's texts are plain unless their type says otherwise. RSS bodies are HTML. */
function lineOf(element: Element | undefined, length: number): string {
  if (!element) return '';
  const isHtml = element.attribs.type === 'html' || ['description', 'content:encoded'].includes(element.name);
  if (isHtml) return plainLine(textOf(element), length);
  // In CDATA the entities of HTML are still there, as in "It&#8217;s".
  const isRaw = element.children.some(isCDATA);
  return isRaw
    ? plainLine(textOf(element).replaceAll('<', '&lt;'), length)
    : oneLine(textOf(element), length);
}

function announcedFeed({ text, url }: Page): string | undefined {
  const isFeedLink = ({ name, attribs }: Element): boolean =>
    name === 'link' && /^application\/(rss|atom)\+xml$/i.test(attribs.type ?? '');
  return resolveLink(DomUtils.findOne(isFeedLink, parseDocument(text).children)?.attribs.href, url);
}

function children(parent: Element, ...names: string[]): Element[] {
  return names.flatMap((name) => parent.children.filter(isTag).filter((each) => each.name === name));
}

/** The first that has content, trying the names in order. */
function child(parent: Element, ...names: string[]): Element | undefined {
  return children(parent, ...names).find((element) => element.children.length > 0);
}
