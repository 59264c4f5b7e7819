import type stringWidth from 'string-width';

let measure: typeof stringWidth | undefined;

/** The columns that text takes in a fixed-width font. A Chinese character or an emoji takes two. */
export function displayWidth(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  measure ??= loadStringWidth();
  return measure(text);
}

/** The spaces that bring `text` to `width` columns. */
export function paddingFor(text: string, width: number): string {
  return ' '.repeat(Math.max(width - displayWidth(text), 0));
}

/**
 * Loading the library takes about 18 ms, so it waits for text that needs it. The bundler sees a bare `require`
 * and keeps it lazy. Source that Node runs directly has no `require`.
 */
function loadStringWidth(): typeof stringWidth {
  if (typeof require === 'function') return require('string-width').default;
  return process.getBuiltinModule('node:module').createRequire(import.meta.url)('string-width').default;
}
