const COMMENT = /<!--(?:(?!<!--).)*?-->/gs;
/** Only what editors put there, so that a checklist between two rules is still one. */
const FRONTMATTER = /^---\n(?:(?:title|summary|tags|aliases|date|created|updated):.*\n(?:[ \t].*\n)*)+---$/my;
/** A heading, a code fence or a ticked box. */
const IDLE = /^(?:#+\s|(?:```|~~~)\w*$|(?:[-*+]|\d+[.)])\s+\[x\])/i;

/** Comments, headings, empty bullets and ticked boxes ask for nothing. */
export function holdsTasks(checklist: string): boolean {
  const lines = checklist
    .replace(FRONTMATTER, '')
    .replaceAll(COMMENT, '')
    .split('\n')
    .map((line) => line.trim());
  const isTitle = (index: number): boolean => index === 0 && /^={3,}$/.test(lines[1] ?? '');
  return lines.some((line, index) => /\p{L}/u.test(line) && !IDLE.test(line) && !isTitle(index));
}
