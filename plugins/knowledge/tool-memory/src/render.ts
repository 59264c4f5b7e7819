import type { Passage } from '@claw/core';

/** Others may have written a passage, so it gets no control characters through to a terminal. */
export function render(passages: Passage[]): string {
  return passages
    .map(({ path, date, untrusted, text }) => {
      const source = [path, date && !path.includes(date) && date, untrusted && 'untrusted'].filter(Boolean);
      return `[${source.join(', ')}]\n${text}`.replaceAll(/[^\P{Cc}\n\t]/gu, '');
    })
    .join('\n\n');
}
