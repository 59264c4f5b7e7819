export interface Edit {
  path: string;
  old: string;
  new: string;
  all?: boolean;
}

/** Applies an edit, keeping the file's own line ends. */
export function replace(before: string | undefined, edit: Edit): string {
  const { path, old } = edit;
  if (before === undefined && old !== '') throw new Error(`${path} does not exist.`);
  const text = before ?? '';
  // Bytes that are not UTF-8 would be lost in writing the text back.
  if (text.includes('\uFFFD')) throw new Error(`${path} is not UTF-8 text, so it was not edited.`);

  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  const inFileStyle = (part: string): string => part.replaceAll(/\r?\n/g, lineEnd);
  if (old === '') return text + (text === '' || text.endsWith('\n') ? '' : lineEnd) + inFileStyle(edit.new);

  const parts = text.split(text.includes(inFileStyle(old)) ? inFileStyle(old) : old);
  if (parts.length === 1) {
    const advice = describeLookAlike(text, inFileStyle(old)) ?? 'Read the file, and copy the text exactly.';
    throw new Error(`That text is not in ${path}. ${advice}`);
  }
  if (parts.length > 2 && !edit.all) {
    throw new Error(
      `That text occurs ${parts.length - 1} times in ${path}. Include more around it, or set "all".`,
    );
  }
  return parts.join(inFileStyle(edit.new));
}

/** A file's new content with the BOM and the line ends that it had, neither of which `read` shows. */
export function rewrite(path: string, before: string | undefined, content: string): string {
  if (before === undefined) return content;
  if (before.includes('\uFFFD') && content.includes('\uFFFD'))
    throw new Error(
      `${path} is not UTF-8 text, so its \uFFFD signs would be lost for good. Convert it with iconv first.`,
    );
  const hadCrlf = before.includes('\r\n') && !/(?<!\r)\n/.test(before);
  // A script that begins with either would not run.
  if (content.startsWith('#!')) return content;
  const bom = before.startsWith('\uFEFF') && !content.startsWith('\uFEFF') ? '\uFEFF' : '';
  return bom + (hadCrlf ? content.replaceAll(/\r?\n/g, '\r\n') : content);
}

/** Names the first character of the file that the text has only a look-alike of. */
function describeLookAlike(text: string, old: string): string | undefined {
  const plain = (given: string): string =>
    given
      .replaceAll(/[‘’]/g, "'")
      .replaceAll(/[“”]/g, '"')
      .replaceAll(/[‐-―−]/g, '-')
      .replaceAll(/\p{Zs}/gu, ' ');
  const start = plain(text).indexOf(plain(old));
  if (start < 0) return undefined;
  const at = old.split('').findIndex((unit, index) => unit !== text[start + index]);
  const name = (unit: string): string =>
    `"${unit}" (U+${unit.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')})`;
  return `The file has ${name(text[start + at]!)} where you have ${name(old[at]!)}.`;
}
