import { oneLine } from '@claw/core/lib';
import type { Document, Element } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import { serialize } from 'parse5';
import { adapter, type Htmlparser2TreeAdapterMap } from 'parse5-htmlparser2-tree-adapter';
import { isHidden, parseHtml, toAbsoluteUrl, toMarkdown } from './markdown.ts';
import type { ReadOptions } from './read.ts';

/** With fewer characters than this, the content may have been missed. */
const MIN_CONTENT_CHARS = 500;
/** A shorter page has too little around its article to be worth the risk of a wrong guess. */
const MIN_ARTICLE_PAGE_CHARS = 3000;
const MIN_ARTICLE_WORDS = 200;
/** Past these, looking for the article could take all of the reader's time or memory. */
const MAX_ARTICLE_PAGE_ELEMENTS = 20_000;
const MAX_ARTICLE_PAGE_CHARS = 4_000_000;

const MORE_IS_HIDDEN = '[The page has much more in its menus or hidden parts. Call again with full: true.]';
const ONLY_THE_ARTICLE = "[This is the page's article. For what surrounds it, call again with full: true.]";

/** A page's title and content. Menus and the like are left out, unless `full` or they are all that it has. */
export async function pageMarkdown(html: string, { url, full }: ReadOptions): Promise<string> {
  const page = parseHtml(html);
  const elements = DomUtils.findAll(() => true, page);
  const first = (name: string): Element | undefined => elements.find((element) => element.name === name);
  const base = toAbsoluteUrl(first('base')?.attribs.href, url) ?? url;

  let body = full ? toMarkdown(page, { base, full }) : readMainPart(page, elements, base);
  const isSmallEnough = elements.length <= MAX_ARTICLE_PAGE_ELEMENTS && html.length <= MAX_ARTICLE_PAGE_CHARS;
  if (!full && isSmallEnough && body.length >= MIN_ARTICLE_PAGE_CHARS) {
    const article = await readArticle(page, url, base);
    if (article) body = article.length < body.length / 2 ? `${article}\n\n${ONLY_THE_ARTICLE}` : article;
  }

  const refresh = elements.find(({ attribs }) => attribs['http-equiv']?.toLowerCase() === 'refresh');
  const onward = toAbsoluteUrl(/url=['"]?([^'"]+)/i.exec(refresh?.attribs.content ?? '')?.[1], base);
  if (!body && !onward)
    throw new Error('the page has no text. It may need JavaScript, which only a browser runs');

  const title = oneLine(DomUtils.textContent(first('title') ?? []), 300);
  return [title && `Title: ${title}`, onward && `It sends browsers on to ${onward}`, body]
    .filter(Boolean)
    .join('\n\n');
}

/** What the page's own markup calls its content. */
function readMainPart(page: Document, elements: Element[], base: string): string {
  const mains = elements.filter(
    (each) => (each.name === 'main' || each.attribs.role === 'main') && !isHidden(each),
  );
  const root = mains.length === 1 ? mains[0]! : page;
  const main = toMarkdown(root, { base, full: false, inContent: root !== page });
  if (main.length >= MIN_CONTENT_CHARS) return main;

  const whole = toMarkdown(page, { base, full: true });
  if (!main) return whole;
  return whole.length > 4 * MIN_CONTENT_CHARS ? `${main}\n\n${MORE_IS_HIDDEN}` : main;
}

/** Nothing, if the page has no article. */
async function readArticle(page: Document, url: string, base: string): Promise<string | undefined> {
  const [defuddle, { parseHTML }] = await Promise.all([import('defuddle'), import('linkedom')]);
  // Its types describe an ES module, and it is a CommonJS one.
  const Defuddle = defuddle.default as unknown as typeof defuddle.default.default;
  // linkedom does not supply the tags that a page may leave out, so it gets the page as parse5 has mended it.
  const { document } = parseHTML(serialize<Htmlparser2TreeAdapterMap>(page, { treeAdapter: adapter }));
  // `parse` makes no requests, unlike `parseAsync`.
  const { content, wordCount } = new Defuddle(document, { url, includeReplies: true }).parse();
  if (wordCount < MIN_ARTICLE_WORDS) return undefined;
  return toMarkdown(parseHtml(content), { base, full: false, inContent: true });
}
