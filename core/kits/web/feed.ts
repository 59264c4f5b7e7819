import { type AnyFeed, parseFeed as parseAnyFeed } from 'feedsmith';
import { htmlToText } from './html.ts';

export interface Feed {
  /** Plain text. */
  title: string;
  /** In the feed's own order. */
  entries: FeedEntry[];
}

export interface FeedEntry {
  /** The id that the feed gives it. */
  id?: string;
  /** The same for as long as the feed lists it: its id, or else its link, title or summary as they are written. */
  key?: string;
  /** Plain text. */
  title: string;
  /** Absolute. */
  link?: string;
  time?: number;
  summaryHtml: string;
  contentHtml: string;
}

/** An entry as its feed writes it, whatever the format. */
type RawEntry = Partial<Record<'id' | 'title' | 'link' | 'date' | 'summary' | 'content', string>> & {
  titleIsHtml?: boolean;
};

/** Reads an RSS, Atom or JSON feed that came from `url`. Returns nothing for any other text, and for a broken feed. */
export function parseFeed(text: string, url: string): Feed | undefined {
  let parsed: AnyFeed;
  try {
    parsed = parseAnyFeed(text);
  } catch {
    return undefined;
  }
  const { title } = parsed.feed;
  return {
    title: typeof title === 'object' ? titleToText(title.value, isHtml(title)) : titleToText(title),
    entries: listRawEntries(parsed).map((entry) => toEntry(entry, url)),
  };
}

/** Makes a link absolute. Returns nothing if it is broken or does not lead to the web. */
export function resolveLink(link: string | undefined, base: string): string | undefined {
  const href = link ? URL.parse(link, base)?.href : undefined;
  return href && /^https?:/.test(href) ? href : undefined;
}

function listRawEntries({ format, feed }: AnyFeed): RawEntry[] {
  switch (format) {
    case 'atom':
      return (feed.entries ?? []).map((entry) => ({
        id: entry.id,
        title: entry.title?.value,
        titleIsHtml: isHtml(entry.title),
        link: entry.links?.find(({ rel = 'alternate' }) => rel === 'alternate')?.href,
        date: entry.published ?? entry.updated,
        summary: isHtml(entry.summary) ? entry.summary?.value : escapeTags(entry.summary?.value),
        content: isHtml(entry.content) ? entry.content?.value : escapeTags(entry.content?.value),
      }));
    case 'json':
      return (feed.items ?? []).map((item) => ({
        id: item.id,
        title: item.title,
        link: item.url,
        date: item.date_published,
        summary: escapeTags(item.summary),
        content: item.content_html ?? escapeTags(item.content_text),
      }));
    default:
      return (feed.items ?? []).map((item) => ({
        id: 'guid' in item ? item.guid?.value : undefined,
        title: item.title,
        link: item.link,
        date: ('pubDate' in item ? item.pubDate : undefined) ?? item.dc?.dates?.[0],
        summary: item.description,
        content: item.content?.encoded,
      }));
  }
}

function toEntry({ id, title, titleIsHtml, link, date, summary, content }: RawEntry, url: string): FeedEntry {
  return {
    id,
    key: id ?? link ?? title ?? summary ?? content,
    title: titleToText(title, titleIsHtml),
    link: resolveLink(link ?? (id?.startsWith('http') ? id : undefined), url),
    time: Date.parse(date ?? '') || undefined,
    summaryHtml: summary ?? content ?? '',
    contentHtml: content ?? '',
  };
}

/** A title that is not HTML may still hold its entities, as in "It&#8217;s". */
function titleToText(title = '', titleIsHtml = false): string {
  return htmlToText(titleIsHtml ? title : escapeTags(title)!);
}

function isHtml(text: { type?: string } | undefined): boolean {
  return /html/.test(text?.type ?? '');
}

function escapeTags(text: string | undefined): string | undefined {
  return text?.replaceAll('<', '&lt;');
}
