import {
  type Document,
  type DocumentOptions,
  parseDocument,
  type ParseOptions,
  Scalar,
  type SchemaOptions,
  visit,
} from 'yaml';
import { withoutCurlyQuotes } from './format.ts';

/** YAML as people paste it from a chat or a web page: with curly quotes, and no-break spaces in its layout. */
export function parseYaml(text: string, options?: ParseOptions & DocumentOptions & SchemaOptions): Document {
  const plain = text.replaceAll(/^[ \u00A0]+|[:-]\u00A0+|\u00A0$/gm, (gap) => gap.replaceAll('\u00A0', ' '));
  const document: Document = parseDocument(plain, options);
  if (document.errors.length === 0) quoteCurly(document, withoutCurlyQuotes);
  return document;
}

/** Text that `parseYaml` reads as this document. */
export function writeYaml(document: Document): string {
  quoteCurly(document, (value) => value);
  return document.toString({ lineWidth: 0 });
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
