import { oneLine } from '@claw/core/lib';
import { htmlToMarkdown } from '@mdream/js/core';
import { type AnyNode, type Document, type Element, isTag, isText, type ParentNode } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import { parse as parseHtml } from 'parse5';
import { adapter, type Htmlparser2TreeAdapterMap } from 'parse5-htmlparser2-tree-adapter';
import { findUrls } from './excerpt.ts';
import type { ReadOptions } from './read.ts';
import { layOutTable } from './table.ts';

/** The time to parse a page grows with the square of its depth. */
const MAX_DEPTH = 1000;
/** With fewer characters than this, the content may have been missed. */
const MIN_CONTENT_CHARS = 500;
const NOT_TEXT =
  /^(title|script|style|template|svg|canvas|iframe|noembed|object|select|datalist|annotation)$/;
const NOT_CONTENT = /^(nav|dialog|button)$/;
const NOT_CONTENT_ROLES = /^(navigation|banner|contentinfo|search|menu|menubar|dialog)$/;
/** What Markdown can say. Any other element leaves only its content. */
const INLINE = /^(b|strong|i|em|code|del|s|sub|sup)$/;
const BLOCK = /^(h[1-6]|p|ul|ol|li|blockquote|pre|hr|br)$/;
const OTHER_BLOCK =
  /^(div|section|article|main|header|footer|aside|nav|figure|figcaption|d[ltd]|details|summary|form|fieldset|address|center|button|table|caption|t[rhd])$/;
/** They number a list, and name the language of code. */
const KEPT_ATTRIBUTES = ['start', 'class'];

interface Place {
  base: string;
  full: boolean;
  /** Inside an article, a footer is part of the content. */
  inContent?: boolean;
  /** Inside a link or a cell, which Markdown keeps on one line. */
  inline?: boolean;
  inCode?: boolean;
}

/** A page's title and content. Menus and the like are left out, unless `full` or they are all that it has. */
export function pageMarkdown(html: string, { url, full }: ReadOptions): string {
  const page = parse(html);
  const all = (test: (element: Element) => boolean): Element[] => DomUtils.findAll(test, page);
  const base = toAbsoluteUrl(all(({ name }) => name === 'base')[0]?.attribs.href, url) ?? url;
  const main = all((each) => (each.name === 'main' || each.attribs.role === 'main') && !isHidden(each));

  const root = main.length === 1 ? main[0]! : page;
  const whole = (): string => markdownOf(page, { base, full: true });
  let body = full ? whole() : markdownOf(root, { base, full, inContent: root !== page }) || whole();
  if (!full && body.length < MIN_CONTENT_CHARS && whole().length > 4 * MIN_CONTENT_CHARS)
    body += '\n\n[The page has much more in its menus or hidden parts. Call again with full: true.]';
  const refresh = all(({ attribs }) => attribs['http-equiv']?.toLowerCase() === 'refresh')[0]?.attribs
    .content;
  const onward = toAbsoluteUrl(/url=['"]?([^'"]+)/i.exec(refresh ?? '')?.[1], base);
  if (!body && !onward)
    throw new Error('the page has no text. It may need JavaScript, which only a browser runs');

  const title = oneLine(DomUtils.textContent(all(({ name }) => name === 'title').slice(0, 1)), 300);
  return [title && `Title: ${title}`, onward && `It sends browsers on to ${onward}`, body]
    .filter(Boolean)
    .join('\n\n');
}

export function fragmentMarkdown(html: string, base: string): string {
  return markdownOf(parse(html), { base, full: true });
}

/** Nothing if the link is broken or does not lead to the web. */
export function toAbsoluteUrl(link: string | undefined, base: string): string | undefined {
  const href = link === undefined ? undefined : URL.parse(link, base)?.href;
  if (!href || !/^https?:/.test(href)) return undefined;
  // These marks, and a stray bracket, would end the URL early for whoever reads the Markdown.
  const plain = href.replaceAll(/[`\\|]/g, encodeURIComponent);
  return findUrls(plain)[0] === plain ? plain : plain.replaceAll('(', '%28').replaceAll(')', '%29');
}

function parse(html: string): Document {
  let depth = 0;
  const treeAdapter = {
    ...adapter,
    onItemPop: () => depth--,
    onItemPush() {
      if (++depth > MAX_DEPTH) throw new Error(`its elements nest more than ${MAX_DEPTH} deep`);
    },
  };
  return parseHtml<Htmlparser2TreeAdapterMap>(html, { treeAdapter, scriptingEnabled: false });
}

function markdownOf(root: ParentNode, place: Place): string {
  return htmlToMarkdown(inside(root, place))
    .replaceAll(/https?:\/\/\S+/g, (url) => url.replaceAll(/\\([_*~[\]])/g, '$1'))
    .trim();
}

function inside({ children }: ParentNode, place: Place): string {
  return children.map((child) => simplified(child, place)).join('');
}

/** The node as HTML that holds only what a reader needs, with its links absolute. */
function simplified(node: AnyNode, place: Place): string {
  if (isText(node)) return escape(node.data);
  if (!isTag(node) || NOT_TEXT.test(node.name) || (!place.full && isOutsideContent(node, place))) return '';
  const { name } = node;
  if (name === 'a') return link(node, place);
  if (name === 'img') return image(node, place);
  if (place.inCode) return name === 'br' ? '\n' : name === 'code' ? tag(node, place) : inside(node, place);
  if (INLINE.test(name)) return tag(node, place);

  const within = {
    ...place,
    inContent: place.inContent || /^(article|section|main|blockquote)$/.test(name),
    inCode: name === 'pre',
  };
  if (!BLOCK.test(name) && !OTHER_BLOCK.test(name)) return inside(node, place);
  if (place.inline) return ` ${inside(node, within)} `;
  if (BLOCK.test(name)) return tag(node, within);
  return (name === 'table' && table(node, place)) || `<div>${inside(node, within)}</div>`;
}

function table(element: Element, place: Place): string | undefined {
  const cell = (each?: Element): string =>
    `<td>${each ? simplified(each, { ...place, inline: true }) : ''}</td>`;
  const rows = layOutTable(element)?.map((row) => `<tr>${row.map(cell).join('')}</tr>`);
  const caption = element.children.find((child) => isTag(child) && child.name === 'caption');
  return rows && `${caption ? simplified(caption, place) : ''}<table>${rows.join('')}</table>`;
}

function tag(element: Element, place: Place): string {
  const { name, attribs } = element;
  const content = inside(element, place);
  if (name === 'br' || name === 'hr') return `<${name}>`;
  if (content.trim() === '') return content;
  const kept = KEPT_ATTRIBUTES.flatMap((key) => (attribs[key] ? ` ${key}="${escape(attribs[key])}"` : []));
  return `<${name}${kept.join('')}>${content}</${name}>`;
}

function link(element: Element, place: Place): string {
  const { href: given, title, 'aria-label': label } = element.attribs;
  if (given?.startsWith('mailto:') && !DomUtils.textContent(element).includes('@'))
    return `${inside(element, place)} (${escape(given.slice('mailto:'.length))})`;
  const href = given?.startsWith('#') || place.inCode ? undefined : toAbsoluteUrl(given, place.base);
  if (!href) return inside(element, place);
  const content = inside(element, { ...place, inline: true });
  const text = content.trim() ? content : escape(label ?? title ?? '');
  return text && `<a href="${escape(href)}">${text}</a>`;
}

/** An image that is not described is decoration. */
function image({ attribs, parent }: Element, { base, full }: Place): string {
  const alt = escape(attribs.alt?.trim() ?? '');
  const src = toAbsoluteUrl(attribs['data-src'] ?? attribs.src, base);
  if (!src || (!full && (!alt || (parent && isTag(parent) && parent.name === 'a')))) return alt;
  return `<img alt="${alt}" src="${escape(src)}">`;
}

function isOutsideContent(element: Element, { inContent }: Place): boolean {
  const { name, attribs, parent } = element;
  // The question of an accordion is often a button in a heading.
  if (name === 'button' && ('aria-controls' in attribs || /^h\d$/.test((parent as Element).name)))
    return false;
  return (
    NOT_CONTENT.test(name) ||
    NOT_CONTENT_ROLES.test(attribs.role ?? '') ||
    isHidden(element) ||
    (name === 'footer' && !inContent)
  );
}

function isHidden({ name, attribs: { hidden, style = '' } }: Element): boolean {
  // A page may hide all of itself until its script has run.
  if (name === 'html' || name === 'body') return false;
  return (hidden !== undefined && hidden !== 'until-found') || /display:\s*none/i.test(style);
}

function escape(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');
}
