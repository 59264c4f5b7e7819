import type { Answer } from '../../contracts/index.ts';

const WORDS: [Answer, RegExp][] = [
  ['yes', /^(y|yes|yes,? please|yeah|yep|ok|okay|sure|go ahead|once|allow|approve)$/],
  ['always', /^(yes,? )?always$/],
  ['no', /^(n|no|no,? thanks|nope|deny)$/],
];

/** The answer that a message is, if it is nothing else. */
export function answerIn(text: string): Answer | undefined {
  const said = text
    .trim()
    .toLowerCase()
    .replace(/[.!]{1,3}$/, '');
  return WORDS.find(([, pattern]) => pattern.test(said))?.[0];
}
