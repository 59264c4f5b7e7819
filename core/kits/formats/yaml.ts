import {
  type Document,
  type DocumentOptions,
  isScalar,
  parseDocument,
  type ParseOptions,
  Scalar,
  type SchemaOptions,
  visit,
  YAMLParseError,
} from 'yaml';
import { withoutCurlyQuotes } from '../../lib/format.ts';

/** What comes before a line's value, and its last space. */
const LAYOUT = /\u00A0$|^[- \u00A0]*(?:\w[\w.-]*:[ \u00A0]+)?/gm;

/**
 * YAML as people paste it from a chat or a web page: with curly quotes, and no-break spaces in its layout. Digits
 * that a number would change, as in a Discord id or a phone number, stay text.
 */
export function parseYaml(text: string, options?: ParseOptions & DocumentOptions & SchemaOptions): Document {
  const plain = text.replaceAll(LAYOUT, (gap) => gap.replaceAll('\u00A0', ' '));
  const document: Document = parseDocument(plain, { ...options, uniqueKeys: false });
  if (document.errors.length === 0) findRepeatedKeys(document);
  if (document.errors.length > 0) return document;
  quoteCurly(document, withoutCurlyQuotes);
  visit(document, {
    Scalar(_, node) {
      const { value, source = '' } = node;
      if (typeof value === 'number' && /^[+-]?\d+$/.test(source) && String(value) !== source)
        node.value = source;
    },
  });
  return document;
}

/** Text that `parseYaml` reads as this document. */
export function writeYaml(document: Document): string {
  quoteCurly(document, (value) => value);
  return document.toString({ lineWidth: 0 });
}

/** The library's own check takes time with the square of the number of keys. */
function findRepeatedKeys(document: Document): void {
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { value, range } of items.map(({ key }) => key).filter(isScalar)) {
        if (seen.has(value))
          document.errors.push(
            new YAMLParseError([range![0], range![1]], 'DUPLICATE_KEY', 'Map keys must be unique'),
          );
        seen.add(value);
      }
    },
  });
}

/** Gives straight quotes to each value that has only curly ones. */
function quoteCurly(document: Document, content: (value: string) => string): void {
  visit(document, {
    Scalar(_, node) {
      const { value, type = Scalar.PLAIN } = node;
      if (type !== Scalar.PLAIN || typeof value !== 'string' || withoutCurlyQuotes(value) === value) return;
      node.value = node.source = content(value);
      node.type = Scalar.QUOTE_DOUBLE;
    },
  });
}
