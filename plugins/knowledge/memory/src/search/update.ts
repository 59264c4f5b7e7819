import type { Conversation, Log, Passage } from '@claw/core';
import { codeOf } from '@claw/core/lib';
import { entriesOf } from '../entries.ts';
import { type MemoryFile, readFile, sourceOf } from '../folder.ts';
import { type SearchIndex, paginate } from './search-index.ts';
import type { FileListing } from './listing.ts';
import { passageOf, type PastMessages } from './past-messages.ts';

/** The mark of the conversations. No file has this path. */
const HISTORY = '/history';

/** What an audience's index is made from. */
export interface Sources {
  conversation: Conversation;
  past: PastMessages;
  dateOf(this: void, at: number): string;
  log: Log;
  signal: AbortSignal;
}

export interface OpenIndex {
  catalogue: SearchIndex;
  listing: FileListing;
}

interface Progress {
  after: number;
  /** What each conversation has said since its last answer. */
  open: Record<string, { passages: Passage[]; exposed?: boolean }>;
}

/** Brings an index up to date. It reads only what has changed. */
export async function update({ catalogue, listing }: OpenIndex, sources: Sources): Promise<void> {
  await updateFiles(catalogue, await listing.files(sources.conversation), sources);
  await updateHistory(catalogue, sources);
  catalogue.commit();
}

async function updateFiles(catalogue: SearchIndex, files: MemoryFile[], sources: Sources): Promise<void> {
  const { signal } = sources;
  for (const file of files) {
    if (catalogue.marks.get(file.path) === file.version) continue;
    catalogue.remove(file.path);
    // If it is cut short here, the file is known, and is indexed again or removed.
    catalogue.mark(file.path, 'partly');
    for (const page of paginate(passagesOf(file, sources))) {
      catalogue.add(...page);
      await catalogue.yieldIfDue(signal);
    }
    catalogue.mark(file.path, file.version);
  }

  if (catalogue.marks.size === files.length + Number(catalogue.marks.has(HISTORY))) return;
  const present = new Set([HISTORY, ...files.map(({ path }) => path)]);
  for (const path of new Set(catalogue.marks.keys()).difference(present)) {
    catalogue.remove(path);
    await catalogue.yieldIfDue(signal);
  }
}

function passagesOf({ path, real }: MemoryFile, { conversation, log }: Sources): Iterable<Passage> {
  const source = sourceOf(conversation, path);
  try {
    return entriesOf(readFile(real)).map(({ text, date }) => ({
      ...source,
      date: source.date ?? date,
      text,
    }));
  } catch (error) {
    if (codeOf(error) !== 'EACCES') throw error;
    log.warn(`${path} is not searched, since claw may not read it.`);
    return [];
  }
}

/**
 * An exchange is indexed once it has its answer, so that a search never finds the question that it serves.
 * What the agent said in an exposed context is untrusted, and a person's own message stays their word.
 */
async function updateHistory(
  catalogue: SearchIndex,
  { conversation, past, dateOf, signal }: Sources,
): Promise<void> {
  const { after, open }: Progress = JSON.parse(catalogue.marks.get(HISTORY) ?? '{"after":0,"open":{}}');
  for await (const [batch, last] of past.since(conversation, after, signal)) {
    const answered: Passage[] = [];
    for (const said of batch) {
      const { message } = said;
      const exchange = (open[said.conversation] ??= { passages: [] });
      // Messages that were stored before history had its mark tell only by what came before them.
      if (said.exposed || (message.role !== 'assistant' && message.untrusted)) exchange.exposed = true;
      const untrusted = message.role === 'user' ? message.untrusted : exchange.exposed;
      if (past.isRemembered(said)) {
        exchange.passages.push({ ...passageOf(said, dateOf(said.at)), untrusted });
      }
      if (message.role !== 'assistant' || message.calls.length > 0) continue;
      answered.push(...exchange.passages);
      delete open[said.conversation];
    }
    for (const page of paginate(answered)) catalogue.add(...page);
    catalogue.mark(HISTORY, JSON.stringify({ after: last, open }));
    catalogue.commit();
  }
}
