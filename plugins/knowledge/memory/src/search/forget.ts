import { setImmediate } from 'node:timers/promises';
import type { Passage } from '@claw/core';
import { entriesOf, holdingWords } from '../entries.ts';
import { checkEncoding, filesAt, LOGS, notesOf, readFile, rewriteFile, sourceOf } from '../folder.ts';
import { passageOf, type Said } from './past-messages.ts';
import type { Sources } from './update.ts';

/** Removes the entries that hold `text` from the files, and marks the messages that do. Returns them all. */
export async function forgetEntries(parts: Sources, text: string, most: number): Promise<Passage[]> {
  const { conversation, past, dateOf, signal } = parts;
  const holds = holdingWords(text);
  const messages: Said[] = [];
  for await (const [batch] of past.since(conversation, 0, signal)) {
    messages.push(...batch.filter((said) => holds(said.message.text) && past.isRemembered(said)));
  }

  const gone = messages.map((said) => passageOf(said, dateOf(said.at)));
  const affected: string[] = [];
  const files = [...notesOf(conversation), LOGS].flatMap((name) => filesAt(conversation, name));
  for (const { path, real } of files) {
    const entries = entriesOf(readFile(real))
      .filter((entry) => holds(entry.text))
      .toArray();
    if (entries.length > 0) {
      checkEncoding(path, real);
      affected.push(real);
    }
    for (const entry of entries) gone.push({ ...sourceOf(conversation, path), text: entry.text });
    await setImmediate(undefined, { signal });
  }
  if (gone.length > most) {
    throw new Error(
      `${gone.length} passages hold that text, so nothing was removed. Give more of it, or add --yes.`,
    );
  }

  past.forget(messages);
  for (const real of affected) {
    // A turn may have written to it since it was read.
    const kept = entriesOf(readFile(real)).filter((entry) => !holds(entry.text));
    rewriteFile(real, Array.from(kept, ({ raw }) => raw).join(''));
  }
  return gone;
}
