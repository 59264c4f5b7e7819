import type { Tokens } from 'marked';
import { displayWidth, paddingFor } from '../../lib/width.ts';

/** A longer cell sticks out of its column, so that it does not widen every other row. */
const MAX_COLUMN_CHARS = 40;

/** A table as lines for a fixed-width font. */
export function alignedTable(table: Tokens.Table, textOf: (cell: Tokens.TableCell) => string): string {
  const [header = [], ...body] = [table.header, ...table.rows].map((row) =>
    row.map((cell) => textOf(cell).replaceAll('\n', ' ')),
  );
  const widths = header.map((_, column) => {
    const widest = Math.max(...[header, ...body].map((row) => displayWidth(row[column]!)));
    return Math.min(widest, MAX_COLUMN_CHARS);
  });
  const pad = (text: string, column: number): string => {
    const padding = paddingFor(text, widths[column]!);
    return table.align[column] === 'right' ? padding + text : text + padding;
  };
  const rule = widths.map((width) => '-'.repeat(width));
  return [header, rule, ...body].map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
