export const QUESTION_LOST = 'claw stopped before that was answered, so it was not approved.';

/** Text that can neither command a terminal nor reorder a line. Each such character becomes a mark. */
export function replaceControls(text: string): string {
  return text.replaceAll('\r', '').replaceAll(/(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, '\uFFFD');
}
