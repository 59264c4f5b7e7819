import { domainToUnicode } from 'node:url';
import type { History, Message } from '@claw/core';
import { spellingsOf } from './links.ts';

/** How far back a person's URL is looked for. */
const MOST_MESSAGES = 1000;
const BETWEEN_URLS = /[\s<>"`\\|、。，（）「」“”]+|\]\(/;
const MOST_TRAILING_MARKS = 4;

/**
 * What a conversation holds that no misled model can have written: people's own words, the system prompt, and
 * all that came before the first untrusted content. What a command, a file or a subagent says after that may be
 * the model's own words.
 */
export function* soundTexts(history: History, conversation: string): Generator<string> {
  const context = history.context(conversation);
  const start = history.start(conversation);
  if (context) yield context.system;

  let beforeUntrusted: Message[] = [];
  let count = 0;
  for (const { id, message, exposed } of history.recent(conversation, 0)) {
    if (++count > MOST_MESSAGES && id <= start) break;
    if (message.role === 'user' && (message.origin === 'owner' || message.origin === 'guest'))
      yield message.text;
    if (id <= start) continue;
    if (exposed) beforeUntrusted = [];
    else beforeUntrusted.push(message);
  }
  if (!context?.carry) yield* beforeUntrusted.flatMap(textsOf);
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

/** The marks at the end of a word may belong to the URL or to the sentence. */
function readingsOf(word: string): string[] {
  const readings = [word.slice(Math.max(0, word.search(/https?:\/\//i))).replace(/^[([*_']+/, '')];
  while (readings.length <= MOST_TRAILING_MARKS && /\p{P}/u.test(readings.at(-1)!.slice(-1))) {
    readings.push(readings.at(-1)!.slice(0, -1));
  }
  return readings;
}
