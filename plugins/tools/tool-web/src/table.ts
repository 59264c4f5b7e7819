import { type Element, isTag } from 'domhandler';
import { DomUtils } from 'htmlparser2';

const MAX_SPAN = 100;

/**
 * The cells of a table of data, each in its own column. A cell that spans rows is repeated in them, and one that
 * spans columns leaves gaps. Nothing for a table that only lays the page out.
 */
export function layOutTable(table: Element): (Element | undefined)[][] | undefined {
  const holdsSections = DomUtils.existsOne(({ name }) => /^(table|h[1-3]|pre)$/.test(name), table.children);
  if (holdsSections || table.attribs.role === 'presentation') return undefined;

  const rows = DomUtils.getElementsByTagName('tr', table);
  const grid = rows.map((): (Element | null)[] => []);
  for (const [y, row] of rows.entries()) {
    let x = 0;
    for (const cell of row.children.filter(isTag).filter(({ name }) => name === 'td' || name === 'th')) {
      while (grid[y]![x] !== undefined) x++;
      for (const line of grid.slice(y, y + spanOf(cell.attribs.rowspan))) {
        for (let more = 0; more < spanOf(cell.attribs.colspan); more++)
          line[x + more] = more === 0 ? cell : null;
      }
    }
  }
  const length = grid.reduce((most, line) => Math.max(most, line.findLastIndex(Boolean) + 1), 0);
  if (rows.length < 2 || length < 2) return undefined;
  return grid.map((line) => Array.from({ length }, (_, x) => line[x] ?? undefined));
}

function spanOf(attribute = '1'): number {
  return Math.min(Math.max(Number.parseInt(attribute, 10) || 1, 1), MAX_SPAN);
}
