import type { Schema } from '../../contracts/index.ts';
import { columns, oneLine } from '../../lib/format.ts';
import { isRecord } from '../../lib/settings.ts';

/** The parts of an output schema that shape its text. `empty` is what to say for an empty list. */
interface OutputSchema {
  properties?: object;
  items?: OutputSchema;
  empty?: string;
}

export interface TableStyle<Item> {
  /** What to say when there are no items. */
  empty: string;
  header?: string[];
  row: (item: Item) => string[];
}

/** Aligned columns, with a row for each item. */
export function table<Item>(items: Item[], { empty, header, row }: TableStyle<Item>): string {
  return items.length > 0 ? columns([...(header ? [header] : []), ...items.map(row)]) : empty;
}

/** Data as text: a list is a table, and a record is lines of `key: value`. The schema picks and orders the keys. */
export function showData(data: unknown, schema: Schema = {}): string {
  const { properties, items, empty = 'There are none.' } = schema as OutputSchema;
  if (data === undefined || data === null) return '';
  if (typeof data === 'string') return data;
  if (isRecord(data)) {
    const keys = Object.keys(properties ?? data).filter((key) => data[key] !== undefined);
    return keys.map((key) => `${key}: ${cellOf(data[key])}`).join('\n');
  }
  if (!Array.isArray(data)) return cellOf(data);
  if (!data.every(isRecord)) return data.map(cellOf).join('\n');

  const keys = Object.keys(items?.properties ?? Object.assign({}, ...data));
  const header = keys.map((key) => key.replaceAll(/[A-Z]/g, ' $&').toUpperCase());
  return table(data, { empty, header, row: (item) => keys.map((key) => cellOf(item[key])) });
}

function cellOf(value: unknown): string {
  if (value === undefined || value === null) return '-';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (Array.isArray(value)) return value.map(cellOf).join(', ');
  return oneLine(typeof value === 'string' ? value : JSON.stringify(value));
}
