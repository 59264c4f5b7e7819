// Markdown for platforms that show plain text, or plain text with a few marks of their own.
import type { MarkedToken, Token, Tokens } from 'marked';
import { unescapeHtml } from '../../lib/format.ts';
import { listMarker, renderMarkdown, shownBlocks } from './markdown.ts';
import { alignedTable } from './table.ts';

export type Style = 'strong' | 'em' | 'del' | 'codespan';

export interface Marks {
  /** Styles some text. A style is never asked for inside itself. */
  style(style: Style, text: string): string;
  /** Shows lines in a fixed-width font. */
  code(text: string): string;
}

const noMarks: Marks = { style: (_, text) => text, code: (text) => text };

/** Text that renders as nothing, or is nested too deeply to parse, is shown as it was written. */
export function plainText(markdown: string, marks: Marks = noMarks): string {
  const source = markdown.toWellFormed();
  const text = renderMarkdown(source, (tokens) => blocks(tokens, '\n\n', marks));
  return text?.trim() ? text : source;
}

function blocks(tokens: Token[], gap: string, marks: Marks): string {
  return shownBlocks(tokens)
    .map((token) => block(token, marks))
    .join(gap);
}

function block(token: MarkedToken, marks: Marks): string {
  switch (token.type) {
    case 'paragraph':
    case 'text':
      return inline(token.tokens ?? [token], marks);
    case 'heading':
      return styled('strong', token.tokens, marks);
    case 'code':
      return marks.code(token.text);
    case 'table':
      return marks.code(alignedTable(token, (cell) => inline(cell.tokens, noMarks)));
    case 'blockquote':
      return blocks(token.tokens, '\n\n', marks).replaceAll(/^/gm, '> ');
    case 'list':
      return token.items
        .map((item, index) => `${listMarker(item, token, index)} ${itemBody(item, marks)}`)
        .join(token.loose ? '\n\n' : '\n');
    case 'hr':
      return '⸻';
    default:
      return token.raw.trim();
  }
}

/** Code keeps its own indentation, since people copy it. */
function itemBody({ tokens }: Tokens.ListItem, marks: Marks): string {
  const indent = (token: Token): string => (token.type === 'code' ? '\n' : '\n   ');
  return shownBlocks(tokens)
    .map((token) => `\n${block(token, marks)}`.replaceAll('\n', indent(token)))
    .join('')
    .trimStart();
}

function inline(tokens: Token[], marks: Marks): string {
  return (tokens as MarkedToken[]).map((token) => span(token, marks)).join('');
}

function span(token: MarkedToken, marks: Marks): string {
  switch (token.type) {
    case 'strong':
    case 'em':
    case 'del':
      return styled(token.type, token.tokens, marks);
    case 'codespan':
      return marks.style('codespan', token.text);
    case 'link':
    case 'image': {
      const [label, address] = [inline(token.tokens, marks), token.href.replace(/^mailto:/, '')];
      const isOwnLabel = address === token.text || address === `http://${token.text}`;
      return label && address && !isOwnLabel ? `${label} (${address})` : label || address;
    }
    case 'text':
      return unescapeHtml(token.text);
    case 'escape':
      return token.text;
    case 'checkbox':
      return '';
    default:
      return token.type === 'br' || /^<br ?\/?>$/.test(token.raw) ? '\n' : token.raw;
  }
}

function styled(style: Style, tokens: Token[], marks: Marks): string {
  const inside: Marks = {
    ...marks,
    style: (other, text) => (other === style ? text : marks.style(other, text)),
  };
  return marks.style(style, inline(tokens, inside));
}
