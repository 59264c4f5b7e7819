// Markdown as Telegram's HTML, which has inline styles, code and quotes, and no headings, lists or tables.
import { unescapeHtml } from '@claw/core/lib';
import { listMarker, renderMarkdown, shownBlocks } from '@claw/core/lib/markdown';
import { alignedTable } from '@claw/core/lib/table';
import type { MarkedToken, Token, Tokens } from 'marked';

export const MAX_TEXT = 4096;
const MAX_BYTES = 32_768;
/** Formatting past this many entities is dropped, and with it the addresses of links. */
const MAX_ENTITIES = 100;

/** Text that renders as nothing, or is nested too deeply to parse, is shown as it was written. */
export function toHtml(markdown: string): string {
  const html = renderMarkdown(markdown, (tokens) => blocks(tokens, '\n\n')) ?? '';
  return visibleText(html).trim() ? html : escape(markdown);
}

export function visibleText(html: string): string {
  return unescapeHtml(html.replaceAll(/<[^>]*>/g, ''));
}

/** The nearest of a message's three limits, on the scale of its length. */
export function measure(markdown: string): number {
  const html = toHtml(markdown);
  const tags = html.split('</').length - 1;
  const share = Math.max(Buffer.byteLength(html) / MAX_BYTES, tags / MAX_ENTITIES);
  // The shares count only once exceeded, so that the measure of ordinary text is its length.
  return Math.max(visibleText(html).length, share > 1 ? Math.ceil(share * MAX_TEXT) : 0);
}

function blocks(tokens: Token[], gap: string): string {
  return shownBlocks(tokens).map(block).join(gap);
}

function block(token: MarkedToken): string {
  switch (token.type) {
    case 'paragraph':
    case 'text':
      return inline(token.tokens ?? [token]);
    case 'heading':
      return `<b>${inline(token.tokens)}</b>`;
    case 'code':
      return code(token.text, token.lang);
    case 'table':
      return code(alignedTable(token, (cell) => visibleText(inline(cell.tokens, spelledOut))));
    case 'blockquote':
      // Quotes cannot nest.
      return `<blockquote>${blocks(token.tokens, '\n\n').replaceAll(/<\/?blockquote>/g, '')}</blockquote>`;
    case 'list':
      return token.items.map((item, index) => listItem(item, token, index)).join(token.loose ? '\n\n' : '\n');
    case 'hr':
      return '⸻';
    default:
      return escape(token.raw.trim());
  }
}

function listItem(item: Tokens.ListItem, list: Tokens.List, index: number): string {
  // Code keeps its own indentation, since people copy it.
  const body = blocks(item.tokens, '\n').replaceAll(/<pre>.*?<\/pre>|\n(?!<pre>)/gs, (match) =>
    match === '\n' ? '\n   ' : match,
  );
  return `${listMarker(item, list, index)} ${body}`;
}

function code(text: string, info = ''): string {
  const [language] = /^[\w+#-]+/.exec(info) ?? [];
  const body = escape(text);
  return language ? `<pre><code class="language-${language}">${body}</code></pre>` : `<pre>${body}</pre>`;
}

function inline(tokens: Token[], link = linked): string {
  const styles = { strong: 'b', em: 'i', del: 's' };
  const render = (token: MarkedToken): string => {
    switch (token.type) {
      case 'strong':
      case 'em':
      case 'del':
        return `<${styles[token.type]}>${inline(token.tokens, link)}</${styles[token.type]}>`;
      case 'codespan':
        return `<code>${escape(token.text)}</code>`;
      case 'link':
      case 'image':
        return link(inline(token.tokens, spelledOut), token.href);
      case 'text':
        return escape(unescapeHtml(token.text));
      case 'escape':
        return escape(token.text);
      case 'br':
        return '\n';
      case 'checkbox':
        return '';
      default:
        return /^<br ?\/?>$/.test(token.raw) ? '\n' : escape(token.raw);
    }
  };
  return (tokens as MarkedToken[]).map(render).join('');
}

/** Telegram drops an address that it cannot open, and `tg:` ones act inside the app. Both are shown as text. */
function linked(label: string, href: string): string {
  if (!/^https?:\/\//i.test(href)) return spelledOut(label, href);
  return `<a href="${escape(unescapeHtml(href))}">${label || escape(href)}</a>`;
}

function spelledOut(label: string, href: string): string {
  const address = escape(href.replace(/^mailto:/, ''));
  return !label || !address || label === address ? label || address : `${label} (${address})`;
}

function escape(text: string): string {
  return text
    .toWellFormed()
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll('"', '&quot;');
}
