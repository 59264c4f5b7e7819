// Markdown as Slack's rich text. That is data and not markup, so nothing that a model writes can become a mention.
import { unescapeHtml } from '@claw/core/lib';
import { renderMarkdown, shownBlocks } from '@claw/core/lib/markdown';
import { alignedTable } from '@claw/core/lib/table';
import type { RichTextBlock } from '@slack/web-api';
import type { MarkedToken, Token, Tokens } from 'marked';

export const MAX_TEXT = 3000;
/** Slack refuses a message whose blocks come to much more than this. */
const MAX_JSON = 12_000;
const MAX_URL = 2000;

type Style = Partial<Record<'bold' | 'italic' | 'strike' | 'code', true>>;
type Span = { text: string; style?: Style } & ({ type: 'text' } | { type: 'link'; url: string });

/** These do not nest. */
interface Part {
  type: 'rich_text_section' | 'rich_text_quote' | 'rich_text_preformatted';
  elements: Span[];
}

const STYLES = { strong: 'bold', em: 'italic', del: 'strike' } as const;

export function toRichText(markdown: string, { links = true } = {}): { block: RichTextBlock; text: string } {
  const parts = parse(markdown.toWellFormed());
  const elements = links
    ? parts
    : parts.map((part) => ({ ...part, elements: [plain(textOf(part.elements))] }));
  const block = { type: 'rich_text', elements } as RichTextBlock;
  return { block, text: parts.map((part) => textOf(part.elements)).join('\n') };
}

/** The nearer of a message's two limits, on the scale of its length. */
export function measure(markdown: string): number {
  const { block, text } = toRichText(markdown);
  const share = Buffer.byteLength(JSON.stringify(block)) / MAX_JSON;
  return Math.max(text.length, Math.ceil(share * MAX_TEXT));
}

/** Text that renders as nothing, or is nested too deeply to parse, is shown as it was written. */
function parse(markdown: string): Part[] {
  const parts = renderMarkdown(markdown, (tokens) => blocks(tokens, '\n\n')) ?? [];
  return parts.some((part) => textOf(part.elements).trim()) ? parts : section([plain(markdown)]);
}

function blocks(tokens: Token[], gap: string, indent = ''): Part[] {
  return joined(
    shownBlocks(tokens).flatMap((token) => block(token, indent)),
    gap,
  );
}

/** Puts neighbouring sections together, since Slack leaves no room between them. */
function joined(parts: Part[], gap: string): Part[] {
  const result: Part[] = [];
  for (const part of parts) {
    const last = result.at(-1);
    if (last?.type !== 'rich_text_section' || part.type !== last.type) result.push(part);
    else for (const span of [plain(gap), ...part.elements]) append(last.elements, span);
  }
  return result;
}

function append(spans: Span[], span: Span): void {
  const last = spans.at(-1);
  if (last && isPlain(last) && isPlain(span)) spans[spans.length - 1] = plain(last.text + span.text);
  else if (span.text) spans.push(span);
}

function block(token: MarkedToken, indent: string): Part[] {
  switch (token.type) {
    case 'paragraph':
    case 'text':
      return section(inline(token.tokens ?? [token]));
    case 'heading':
      return section(inline(token.tokens, { bold: true }));
    case 'code':
      return section([plain(token.text)], 'rich_text_preformatted');
    case 'table': {
      const lines = alignedTable(token, (cell) => inline(cell.tokens).map(spelledOut).join(''));
      return section([plain(lines)], 'rich_text_preformatted');
    }
    case 'blockquote':
      return blocks(token.tokens, '\n\n').map((part) =>
        part.type === 'rich_text_section' ? { ...part, type: 'rich_text_quote' } : part,
      );
    case 'list':
      return joined(
        token.items.flatMap((item, index) => listItem(item, token, index, indent)),
        '\n',
      );
    case 'hr':
      return section([plain('⸻')]);
    default:
      return section([plain(token.raw.trim())]);
  }
}

/** Slack's own lists can hold neither code nor quotes, so the markers are text. */
function listItem(
  item: Tokens.ListItem,
  { ordered, start }: Tokens.List,
  index: number,
  indent: string,
): Part[] {
  const bullet = ordered ? `${Number(start) + index}. ` : '• ';
  const box = item.checked ? '☑ ' : '☐ ';
  const marker = section([plain(indent + bullet + (item.task ? box : ''))]);
  return joined([...marker, ...blocks(item.tokens, '\n', `${indent}    `)], '');
}

/** Slack refuses an empty element. */
function section(spans: Span[], type: Part['type'] = 'rich_text_section'): Part[] {
  const elements: Span[] = [];
  for (const span of spans) append(elements, span);
  return elements.length > 0 ? [{ type, elements }] : [];
}

function inline(tokens: Token[], style?: Style): Span[] {
  return (tokens as MarkedToken[]).flatMap((token): Span | Span[] => {
    switch (token.type) {
      case 'strong':
      case 'em':
      case 'del':
        return inline(token.tokens, { ...style, [STYLES[token.type]]: true });
      case 'codespan':
        return { ...plain(token.text), style: { ...style, code: true } };
      case 'link':
      case 'image': {
        const url = unescapeHtml(token.href);
        const link: Span = { type: 'link', url, text: textOf(inline(token.tokens)) || url, style };
        const opens = /^https?:\/\/\S+$/i.test(url) && URL.canParse(url) && url.length <= MAX_URL;
        return opens ? link : { ...plain(spelledOut(link)), style };
      }
      case 'text':
        return { ...plain(unescapeHtml(token.text)), style };
      case 'escape':
        return { ...plain(token.text), style };
      case 'checkbox':
        return [];
      default:
        return plain(token.type === 'br' || /^<br ?\/?>$/.test(token.raw) ? '\n' : token.raw);
    }
  });
}

function spelledOut(span: Span): string {
  const address = span.type === 'link' ? span.url.replace(/^mailto:/, '') : '';
  return !address || address === span.text ? span.text : `${span.text} (${address})`;
}

function plain(text: string): Span {
  return { type: 'text', text };
}

function isPlain(span: Span): boolean {
  return span.type === 'text' && !span.style;
}

function textOf(spans: Span[]): string {
  return spans.map(({ text }) => text).join('');
}
