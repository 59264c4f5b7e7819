// Markdown as Telegram's HTML, which has inline styles, code and quotes, and no headings, lists or tables.
import { unescapeHtml } from '@claw/core/lib';
import { type Dialect, plainDialect, renderMarkdown } from '@claw/core/lib/markdown';

/** @limit The length of one message on Telegram. A longer reply is split. */
export const MAX_MESSAGE_CHARS = 4096;
const MAX_MESSAGE_BYTES = 32_768;
/** Formatting past this many entities is dropped, and with it the addresses of links. */
const MAX_MESSAGE_ENTITIES = 100;

const STYLE_TAGS = { strong: 'b', em: 'i', del: 's' };

const telegramDialect: Dialect = {
  ...plainDialect,
  text: escape,
  style: (style, content) => `<${STYLE_TAGS[style]}>${content}</${STYLE_TAGS[style]}>`,
  codeSpan: (code) => `<code>${escape(code)}</code>`,
  codeBlock: (code, language) =>
    language
      ? `<pre><code class="language-${language}">${escape(code)}</code></pre>`
      : `<pre>${escape(code)}</pre>`,
  quote: (content) => `<blockquote>${content}</blockquote>`,
  link: ({ address, label }) => `<a href="${escape(address)}">${label}</a>`,
};

export function toHtml(markdown: string): string {
  return renderMarkdown(markdown, telegramDialect);
}

export function visibleText(html: string): string {
  return unescapeHtml(html.replaceAll(/<[^>]*>/g, ''));
}

/** The nearest of a message's three limits, on the scale of its length. */
export function measure(markdown: string): number {
  const html = toHtml(markdown);
  const tags = html.split('</').length - 1;
  const share = Math.max(Buffer.byteLength(html) / MAX_MESSAGE_BYTES, tags / MAX_MESSAGE_ENTITIES);
  // The shares count only once exceeded, so that the measure of ordinary text is its length.
  return Math.max(visibleText(html).length, share > 1 ? Math.ceil(share * MAX_MESSAGE_CHARS) : 0);
}

function escape(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll('"', '&quot;');
}
