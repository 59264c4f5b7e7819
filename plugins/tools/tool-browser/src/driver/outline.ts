// Turns Playwright's accessibility tree into the few lines that a model needs.

/** As `page.ariaSnapshotJSON` gives it. */
export interface AriaNode extends Partial<Record<(typeof STATES)[number], boolean | string>> {
  role: string;
  name?: string;
  text?: string;
  ref?: string;
  cursor?: string;
  url?: string;
  baseURI?: string;
  placeholder?: string;
  children?: (AriaNode | string)[];
}

export interface OutlineLine {
  text: string;
  link?: string;
}

export interface OutlineOptions {
  /** The page's URL, from which its links start. */
  base: string;
  links: boolean;
  /** Takes passwords out of the page's words. */
  mask(this: void, text: string): string;
}

const STATES = ['checked', 'disabled', 'expanded', 'invalid', 'pressed', 'required', 'selected'] as const;
export const FIELDS = new Set(['textbox', 'searchbox', 'combobox', 'spinbutton']);
const CONTROLS = new Set([
  ...FIELDS,
  ...'button link checkbox radio switch slider listbox option tab treeitem'.split(' '),
  ...'menuitem menuitemcheckbox menuitemradio'.split(' '),
]);
/** Roles that only wrap their content. */
const PLAIN = new Set(
  'generic text paragraph list listitem rowgroup group strong emphasis code time separator img image'.split(
    ' ',
  ),
);
const CELLS = new Set(['cell', 'gridcell', 'columnheader', 'rowheader']);
const MAX_LINE_CHARS = 2000;
const DEEPEST_INDENT = 8;

export function buildOutline(nodes: AriaNode[], style: OutlineOptions): OutlineLine[] {
  const lines: OutlineLine[] = [];
  const add = (depth: number, text: string, link?: string): void => {
    // A long text takes several lines, so that it can be cut into parts.
    for (const [piece] of text.matchAll(new RegExp(`.{1,${MAX_LINE_CHARS}}`, 'gsu'))) {
      lines.push({ text: ' '.repeat(Math.min(depth, DEEPEST_INDENT)) + piece, link });
    }
  };

  function visit(given: AriaNode | string, depth: number, base: string): void {
    const node = typeof given === 'string' ? { role: 'text', text: given } : given;
    const { role, children = [] } = node;
    const inner = node.baseURI ?? base;
    if (role === 'row' && !isControl(node) && children.length > 0 && children.every(isPlainCell)) {
      return add(
        depth,
        style.mask(`| ${children.map((cell) => cell.name ?? cell.text ?? '').join(' | ')} |`),
      );
    }
    const isWrapper =
      !isControl(node) && (CELLS.has(role) ? children.length > 0 : PLAIN.has(role) && !node.name);
    if (isWrapper) {
      if (node.text) add(depth, style.mask(node.text));
    } else {
      const link = style.links && node.url ? URL.parse(node.url, inner)?.href : undefined;
      const shown = link?.startsWith('http') ? style.mask(link) : undefined;
      // A field's label is its name too, and once is enough.
      if (node.name && lines.at(-1)?.text.trim() === node.name) lines.pop();
      add(depth, describe(node, style.mask, shown), shown);
    }
    for (const child of children) visit(child, isWrapper ? depth : depth + 1, inner);
  }

  for (const node of nodes) visit(node, 0, style.base);
  return lines;
}

function describe(node: AriaNode, mask: OutlineOptions['mask'], link?: string): string {
  const { role, name, text, ref, placeholder } = node;
  // A row's name only repeats its cells.
  const label = role === 'row' ? undefined : (name ?? placeholder);
  const words = [
    role === 'generic' && isControl(node) ? 'clickable' : role,
    label && JSON.stringify(mask(label)),
    ref && isControl(node) && `[${ref}]`,
    ...STATES.map((state) => node[state] && (node[state] === true ? state : `${state}=${node[state]}`)),
    link && `<${link}>`,
  ];
  return words.filter(Boolean).join(' ') + (text ? `: ${mask(text)}` : '');
}

function isControl({ role, cursor }: AriaNode): boolean {
  return CONTROLS.has(role) || cursor === 'pointer';
}

function isPlainCell(node: AriaNode | string): node is AriaNode {
  return typeof node !== 'string' && CELLS.has(node.role) && !node.children?.length && !isControl(node);
}

export function* descendants(nodes: (AriaNode | string)[]): Generator<AriaNode> {
  for (const node of nodes) {
    if (typeof node === 'string') continue;
    yield node;
    yield* descendants(node.children ?? []);
  }
}

/** Cuts lines into parts of about `size` characters. There is always one. */
export function splitIntoParts(lines: OutlineLine[], size: number): OutlineLine[][] {
  const parts: OutlineLine[][] = [[]];
  let used = 0;
  for (const line of lines) {
    if (used > 0 && used + line.text.length > size) {
      parts.push([]);
      used = 0;
    }
    parts.at(-1)!.push(line);
    used += line.text.length + 1;
  }
  return parts;
}
