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
  if (parts.length === 1)
    throw new Error(`That text is not in ${path}. Read the file, and copy the text exactly.`);
  if (parts.length > 2 && !edit.all) {
    throw new Error(
      `That text occurs ${parts.length - 1} times in ${path}. Include more around it, or set "all".`,
    );
  }
  return parts.join(inFileStyle(edit.new));
}
