import type { History, TurnInfo } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { looksTyped, MAX_TYPED_CHARACTERS } from '@claw/core/lib/conversation';
import { comparable } from './changes.ts';

/** "Remember that" may point this many messages back. */
const MAX_EARLIER_MESSAGES = 2;
/** Words that begin with the same letters, this many, count as forms of one. */
const STEM = 5;
const segmenter = new Intl.Segmenter(undefined, { granularity: 'word' });

/** Whole messages of one person, down to their newest, so that no later "no, wait" is left off. */
export interface Said {
  speaker: string;
  text: string;
}

/** What may be stored as a person's own word in this turn, the shortest first. */
export function whatWasSaid(history: History, turn: TurnInfo): Said[] {
  const { conversation, inputs, origin } = turn;
  const isPrivate = conversation.audience === 'private';
  if (origin !== 'owner' && (isPrivate || origin !== 'guest')) return [];

  const newest = inputs.at(-1)!;
  const newestFirst = [
    ...inputs
      .toReversed()
      .filter(({ sender, origin: from }) => sender === newest.sender && from === newest.origin),
    ...Iterator.from(isPrivate ? history.recent(conversation.id, history.start(conversation.id)) : [])
      .flatMap(({ turn: id, message }) => (message.role === 'user' && id !== turn.id ? [message] : []))
      .take(MAX_EARLIER_MESSAGES),
  ];
  const speaker =
    newest.origin === 'owner'
      ? 'Owner'
      : `Guest ${oneLine((newest.sender ?? '').replaceAll(/[^\p{L}\p{M}\d]/gu, ' '), 30)}`.trim();
  const said: Said[] = [];
  let text = '';
  for (const message of newestFirst) {
    if (message.origin !== newest.origin || message.untrusted || !looksTyped(message.text)) break;
    text = [oneLine(message.text), text].filter(Boolean).join(' … ');
    if (text.length > MAX_TYPED_CHARACTERS) break;
    if (text) said.push({ speaker, text });
  }
  return said;
}

export function entryFor({ speaker, text }: Said): string {
  return `${speaker} said: ${text}`;
}

/**
 * Whether the model's `text` seems to be what was said, and not something that it has found out. This decides
 * only whether the message is worth storing, so a wrong guess lets none of the model's words in.
 */
export function restates(text: string, { text: message }: Said): boolean {
  const [ours, theirs] = [wordsOf(text), wordsOf(message)];
  const added = missingFrom(theirs, ours);
  const isNews = (word: string): boolean =>
    /\d/.test(word) || (/^\p{Lu}/u.test(word) && word !== ours[0] && !/^(user|owner)/i.test(word));
  if (added.some(isNews) || lettersIn(added) > 40) return false;
  const leftOut = Math.min(
    lettersIn(added) / lettersIn(ours),
    lettersIn(missingFrom(ours, theirs)) / lettersIn(theirs),
  );
  return leftOut <= 0.6;
}

export function wordsOf(text: string): string[] {
  return Array.from(segmenter.segment(text)).flatMap(({ segment, isWordLike }) =>
    isWordLike ? segment : [],
  );
}

/** Those of `words` that `known` has in no form. */
export function missingFrom(known: string[], words: string[]): string[] {
  const stemOf = (word: string): string =>
    /\d/.test(word)
      ? word
      : comparable(word)
          .replace(/(?<=...)['’]?s$/, '')
          .slice(0, STEM);
  const stems = new Set(known.map(stemOf));
  return words.filter((word) => !stems.has(stemOf(word)));
}

function lettersIn(words: string[]): number {
  return words.join('').length;
}
