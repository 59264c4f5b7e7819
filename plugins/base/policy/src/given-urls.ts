import { domainToUnicode } from 'node:url';
import type { History, Message } from '@claw/core';
import { spellingsOf } from './links.ts';

/** How far back a person's URL is looked for. */
const MAX_SEARCHED_MESSAGES = 1000;
const BETWEEN_URLS = /[\s<>"`\\|、。，（）「」“”]+|\]\(/;
const MAX_TRAILING_MARKS = 4;

/**
 * What a conversation holds that its model cannot have written while it was misled: the system prompt, what people
 * and approved jobs sent, and all that came before the context was exposed.
 */
export function* trustedTexts(history: History, conversation: string): Generator<string> {
  yield history.context(conversation)?.system ?? '';
  const start = history.start(conversation);
  let count = 0;
  for (const { id, message, exposed } of history.recent(conversation, 0)) {
    if (++count > MAX_SEARCHED_MESSAGES && id <= start) break;
    // A note may quote the model.
    if (message.role === 'user' && !(message.untrusted && message.origin === 'automatic')) yield message.text;
    if (id > start && !exposed) yield* textsOf(message);
  }
}

function textsOf(message: Message): string[] {
  if (message.role === 'assistant') return [message.text, ...message.calls.map((call) => call.arguments)];
  return message.role === 'user' ? [message.text, message.note ?? ''] : [message.text];
}

/** Whether the text holds this whole URL, with or without its scheme. */
export function holdsUrl(text: string, url: URL): boolean {
  const names = [url.hostname, domainToUnicode(url.hostname)];
  const namesHost = (part: string): boolean => names.some((name) => part.toLowerCase().includes(name));
  return (namesHost(text) ? text.split(BETWEEN_URLS) : [])
    .filter(namesHost)
    .flatMap(readingsOf)
    .some((reading) => {
      const found = URL.parse(/^https?:/i.test(reading) ? reading : `${url.protocol}//${reading}`);
      return !!found && spellingsOf(found).includes(url.href);
    });
}

/** Each way of reading the whole URLs in a text. */
export function urlsIn(text: string): string[] {
  return text
    .split(BETWEEN_URLS)
    .filter((word) => /https?:\/\//i.test(word))
    .flatMap(readingsOf);
}

/** The marks at the end of a word may belong to the URL or to the sentence. */
function readingsOf(word: string): string[] {
  const readings = [word.slice(Math.max(0, word.search(/https?:\/\//i))).replace(/^[([*_']+/, '')];
  while (readings.length <= MAX_TRAILING_MARKS && /\p{P}/u.test(readings.at(-1)!.slice(-1))) {
    readings.push(readings.at(-1)!.slice(0, -1));
  }
  return readings;
}
