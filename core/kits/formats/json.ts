import { parse, printParseErrorCode, visit } from 'jsonc-parser';
import { oneLine } from '../../lib/format.ts';

const OPTIONS = { allowTrailingComma: true };

/**
 * JSON as people write it, with comments and trailing commas. An error begins with "it", and gives the line. It
 * quotes no value, since one may be a key.
 */
export function parseJson<Value>(given: string, deepest = 100): Value {
  // Text that is copied from a web page is indented with no-break spaces.
  const text = given.replaceAll(/^[ \u00A0]+|(?<=":)\u00A0/gm, (gap) => ' '.repeat(gap.length));
  /** The keys so far of each object or list that is open. */
  const open: Set<string>[] = [];
  const enter = (): void => {
    if (open.push(new Set()) > deepest) throw new Error(`it is nested more than ${deepest} deep.`);
  };
  const leave = (): void => void open.pop();

  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
      onObjectProperty(key, _offset, _length, line) {
        const place = `"${oneLine(key, 80)}" on line ${line + 1}`;
        if (key === '__proto__') throw new Error(`it cannot have the key ${place}.`);
        if (open.at(-1)!.has(key)) throw new Error(`it has a second ${place}. Join the two into one.`);
        open.at(-1)!.add(key);
      },
      onError(code, offset, _length, line, column) {
        const fault = faultOf(printParseErrorCode(code), text[offset] ?? '');
        throw new Error(`it is not JSON: on line ${line + 1}, column ${column + 1}, ${fault}.`);
      },
    },
    OPTIONS,
  );
  return parse(text, [], OPTIONS);
}

/** `code` is such as `CommaExpected`. */
function faultOf(code: string, character: string): string {
  if (/['“”‘’„]/.test(character)) return 'use straight double quotes (")';
  if (/Escape|Unicode/.test(code)) return String.raw`write each backslash as \\`;
  return code.replaceAll(/\B[A-Z]/g, ' $&').toLowerCase();
}
