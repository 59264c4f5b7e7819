import type { Content } from '@claw/core';

export const QUESTION_LOST = 'claw stopped before that was answered, so it was not approved.';

/** Text that can neither command a terminal nor reorder a line. Each such character becomes a mark. */
export function inert(text: string): string {
  return text.replaceAll('\r', '').replaceAll(/(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, '\uFFFD');
}

export function attached({ files = [] }: Content): string[] {
  return files.map(({ path }) => `Attached: ${path}`);
}

/** A piece or a question as text alone. */
export function spelledOut(piece: Content): string {
  return [piece.text, ...attached(piece)].filter(Boolean).join('\n');
}
