// What every platform's renderer of Markdown needs.
import { Lexer, type MarkedToken, type Token, type Tokens, type TokensList } from 'marked';

/** The parser's time grows with the square of a paragraph's marks, and of the depth of lists and quotes. */
const MAX_MARKS = 1000;
const DEEPEST = 32;

/** Leaves a paragraph that is too tangled as it was written. */
class BoundedLexer extends Lexer {
  #depth = 0;

  override blockTokens(text: string, tokens?: Token[], clipped?: boolean): TokensList {
    if (++this.#depth > DEEPEST) throw new RangeError('The text is nested too deeply.');
    const found = super.blockTokens(text, tokens, clipped) as TokensList;
    this.#depth--;
    return found;
  }

  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    if (text.replaceAll(/[^*_~[]+/g, '').length <= MAX_MARKS) return super.inlineTokens(text, tokens);
    tokens.push({ type: 'text', raw: text, text });
    return tokens;
  }
}

/** Gives nothing for text that is nested too deeply to parse or to render. */
export function renderMarkdown<Result>(
  markdown: string,
  render: (tokens: Token[]) => Result,
): Result | undefined {
  try {
    return render(new BoundedLexer({ gfm: true }).lex(markdown));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return undefined;
  }
}

/** Leaves out blank lines, and a task's box, which belongs to its list marker. */
export function shownBlocks(tokens: Token[]): MarkedToken[] {
  return (tokens as MarkedToken[]).filter(({ type }) => type !== 'space' && type !== 'checkbox');
}

/** What begins a list's item where it is shown as plain text: its number or a task's box, or else a bullet. */
export function listMarker(item: Tokens.ListItem, { ordered, start }: Tokens.List, index: number): string {
  const box = item.checked ? '☑' : '☐';
  return [ordered && `${Number(start) + index}.`, item.task && box].filter(Boolean).join(' ') || '•';
}
