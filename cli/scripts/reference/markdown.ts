export const NOTICE = '<!-- Written by `npm run docs` from the source. Change that. -->';

export function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(header), `|${'---|'.repeat(header.length)}`, ...rows.map(line)].join('\n');
}

export function shown(value: unknown): string {
  const isBlank = value === undefined || (typeof value === 'object' && Object.keys(value!).length === 0);
  return isBlank ? '' : `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;
}

export function byName<Value>(entries: [string, Value][]): [string, Value][] {
  return entries.toSorted(([a], [b]) => (a < b ? -1 : 1));
}
