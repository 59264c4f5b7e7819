// WhatsApp's marks hug their text and end with the line. It has no way to escape one.
import { type Dialect, plainDialect, renderMarkdown } from '@claw/core/lib/markdown';

const STYLE_MARKS = { strong: '*', em: '_', del: '~' };
const FENCE = '```';

/** In the chat with oneself, both sides' messages look the same. Claw's begin with this. */
export const SIGNATURE = '[claw]\n';

const whatsappDialect: Dialect = {
  ...plainDialect,
  nestsQuotes: true,
  style: (style, content) => markEachLine(content, STYLE_MARKS[style]),
  codeSpan: (code) => markEachLine(code, '`'),
  codeBlock: (code) => (code.includes(FENCE) || !code.trim() ? code : `${FENCE}\n${code}\n${FENCE}`),
};

export function toMarkup(markdown: string): string {
  return renderMarkdown(markdown, whatsappDialect);
}

/** A line that holds the mark itself is left unmarked. */
function markEachLine(text: string, mark: string): string {
  return text.replaceAll(/\S(.*\S)?/g, (line) => (line.includes(mark) ? line : mark + line + mark));
}
