import { eastAsianWidth } from 'get-east-asian-width';
import type { Tokens } from 'marked';

/** A longer cell sticks out of its column, so that it does not widen every other row. */
const WIDEST_COLUMN = 40;

/** A table as lines for a fixed-width font. */
export function alignedTable(table: Tokens.Table, textOf: (cell: Tokens.TableCell) => string): string {
  const graphemes = new Intl.Segmenter();
  const rows = [table.header, ...table.rows].map((row) =>
    row.map((cell) => {
      const text = textOf(cell).replaceAll('\n', ' ');
      return { text, width: widthOf(graphemes.segment(text)) };
    }),
  );
  const widths = table.header.map((_, column) =>
    Math.min(Math.max(...rows.map((row) => row[column]!.width)), WIDEST_COLUMN),
  );

  const lines = rows.map((row) =>
    row.map(({ text, width }, column) => {
      const padding = ' '.repeat(Math.max(widths[column]! - width, 0));
      return table.align[column] === 'right' ? padding + text : text + padding;
    }),
  );
  const rule = widths.map((width) => '-'.repeat(width));
  return lines
    .toSpliced(1, 0, rule)
    .map((cells) => cells.join('  ').trimEnd())
    .join('\n');
}

function widthOf(characters: Intl.Segments): number {
  let width = 0;
  for (const { segment } of characters) {
    width += /\p{Emoji_Presentation}|\uFE0F/u.test(segment) ? 2 : eastAsianWidth(segment.codePointAt(0)!);
  }
  return width;
}
