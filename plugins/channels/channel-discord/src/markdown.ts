// Markdown in Discord's dialect, which has no tables, rules, images, task lists or small headings.
import { unescapeHtml } from '@claw/core/lib';
import { renderMarkdown, shownBlocks } from '@claw/core/lib/markdown';
import { alignedTable } from '@claw/core/lib/table';
import type { MarkedToken, Token, Tokens } from 'marked';

const FENCE = '```';

/** Text that renders as nothing, or is nested too deeply to parse, is shown as it was written. */
export function toDiscord(markdown: string): string {
  const source = markdown.toWellFormed();
  return renderMarkdown(source, (tokens) => blocks(tokens, '\n\n').trim()) || literal(source);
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
      return `${'#'.repeat(Math.min(token.depth, 3))} ${inline(token.tokens)}`;
    case 'code':
      return code(token.text, /^[\w+#-]+/.exec(token.lang ?? '')?.[0]);
    case 'table':
      return code(alignedTable(token, (cell) => plain(cell.tokens)));
    case 'blockquote':
      // Quotes cannot nest.
      return blocks(token.tokens.flatMap(unquoted), '\n\n').replaceAll(/^/gm, '> ');
    case 'list':
      return token.items.map((item, index) => listItem(item, token, index)).join('\n');
    case 'hr':
      return '⸻';
    default:
      return literal(token.raw.trim());
  }
}

function unquoted(token: Token): Token[] {
  return token.type === 'blockquote' ? token.tokens!.flatMap(unquoted) : [token];
}

function listItem(item: Tokens.ListItem, { ordered, start }: Tokens.List, index: number): string {
  const marker = ordered ? `${Number(start) + index}. ` : '- ';
  const box = item.task ? (item.checked ? '☑ ' : '☐ ') : '';
  // Code keeps its own indentation, since people copy it.
  const body = blocks(item.tokens, '\n').replaceAll(/```.*?```|\n(?!```)/gs, (match) =>
    match === '\n' ? `\n${' '.repeat(marker.length)}` : match,
  );
  return marker + box + body;
}

function code(text: string, language = ''): string {
  return `${FENCE}${language}\n${unfenced(text)}\n${FENCE}`;
}

/** Three backticks end code anywhere, and there is no longer fence. A zero-width space parts them. */
function unfenced(text: string): string {
  return text.replaceAll(/`{3,}/g, (run) => run.split('').join('\u200B'));
}

function inline(tokens: Token[]): string {
  // To Discord, two underscores mean underlining.
  const marks = { strong: '**', em: '*', del: '~~' };
  const render = (token: MarkedToken): string => {
    switch (token.type) {
      case 'strong':
      case 'em':
      case 'del':
        return marks[token.type] + inline(token.tokens) + marks[token.type];
      case 'codespan':
        return token.text.includes('`')
          ? `\`\` ${token.text.replaceAll(/`(?=`)/g, '`\u200B')} \`\``
          : `\`${token.text}\``;
      case 'link':
      case 'image':
        return link(token);
      case 'text':
        return literal(unescapeHtml(token.raw));
      case 'escape':
        return token.raw;
      case 'br':
        return '\n';
      case 'checkbox':
        return '';
      default:
        return /^<br ?\/?>$/.test(token.raw) ? '\n' : literal(token.raw);
    }
  };
  return (tokens as MarkedToken[]).map(render).join('');
}

/** Discord links only to the web, and refuses a label that is itself an address. */
function link(token: Tokens.Link | Tokens.Image): string {
  const label = plain(token.tokens);
  if (!/^https?:\/\//i.test(token.href)) return literal(plain([token]));
  const address = unescapeHtml(token.href).replaceAll(/[\s`<>]/g, encodeURIComponent);
  if (!label || label === unescapeHtml(token.href)) return `<${address}>`;
  return /:\/\/|[[\]]/.test(label) ? `${literal(label)} (<${address}>)` : `[${literal(label)}](<${address}>)`;
}

/** The words without their marks, and with each link's address spelled out. */
function plain(tokens: Token[]): string {
  const render = (token: MarkedToken): string => {
    if (token.type === 'text') return unescapeHtml(token.text);
    const text = 'tokens' in token && token.tokens ? plain(token.tokens) : 'text' in token ? token.text : ' ';
    const address = 'href' in token && unescapeHtml(token.href).replace(/^mailto:/, '');
    return address && address !== text ? `${text} (${address})`.trim() : text;
  };
  return (tokens as MarkedToken[]).map(render).join('');
}

/** Escapes what Discord would take for a mark. An underscore within a word is none. */
function literal(text: string): string {
  return text.replaceAll(/[\\`*]|~(?=~)|\|(?=\|)|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu, '\\$&');
}
