// WhatsApp's marks hug their text and end with the line. It has no way to escape one.
import { type Marks, plainText } from '@claw/core/lib/plain';

const SIGNS = { strong: '*', em: '_', del: '~', codespan: '`' };
const FENCE = '```';

/** In the chat with oneself, both sides' messages look the same. Claw's begin with this. */
export const SIGNATURE = '[claw]\n';

const marks: Marks = {
  style(style, text) {
    const sign = SIGNS[style];
    return text.replaceAll(/\S(.*\S)?/g, (line) => (line.includes(sign) ? line : sign + line + sign));
  },
  code: (text) => (text.includes(FENCE) || !text.trim() ? text : `${FENCE}\n${text}\n${FENCE}`),
};

export function toMarkup(markdown: string): string {
  return plainText(markdown, marks);
}
