/** The longest message that is taken for typed. */
export const MAX_TYPED_CHARACTERS = 400;

const SENTENCE_END = /(?<=[.!?؟।])(?<!\b(?:\p{Lu}|Dr|Mr|Mrs|Ms|St|Prof|e\.g|i\.e)\.)\s+|(?<=[。！？])|\n+/u;
const SIGNS_OF_PASTING = [
  /[\n\r\u2028\u2029]|```|^>/,
  // Characters that the sender could not see.
  /(?![\u200C-\u200F])\p{Cf}/u,
  // A link that leads past a site's front page.
  /[\p{L}\d]\.\p{L}{2,}(?::\d+)?[/?#]\S|:\/\/[^\s/]+\/\S/u,
  // A quotation that is longer than a name or a phrase.
  /["“„«「『][^"“”«»「」『』]{30,}["”“»」』]|(?<![\p{L}\d])['‘].{30,}['’](?![\p{L}\d])/u,
  // A colon that brings in more than one short sentence.
  /(?::\s|：)(?:.{80}|.*(?:[.!?]\s|[。！？])\s*\S)/u,
];

/** They keep their closing marks, and lose the space between them. */
export function sentencesOf(text: string): string[] {
  return text.split(SENTENCE_END).flatMap((sentence) => sentence.trim() || []);
}

/**
 * Whether a message shows no sign of holding someone else's words. No channel says what was pasted, so only
 * a short paragraph passes.
 */
export function looksTyped(message: string): boolean {
  const text = message.trim();
  return text.length <= MAX_TYPED_CHARACTERS && !SIGNS_OF_PASTING.some((sign) => sign.test(text));
}

/** Whether a text holds what could be a payment card's number, by its length and its check digit. */
export function holdsCardNumber(text: string): boolean {
  return (text.match(/(?<!\d[ -]?)[2-6](?:[ -]?\d){13,18}(?![ -]?\d)/g) ?? []).some((number) => {
    const digits = Array.from(number.replaceAll(/\D/g, ''), Number).toReversed();
    const weighed = digits.map((digit, place) => (place % 2 === 0 ? digit : digit * 2 - (digit > 4 ? 9 : 0)));
    return weighed.reduce((sum, digit) => sum + digit) % 10 === 0;
  });
}
