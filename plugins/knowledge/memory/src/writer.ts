import type { Conversation, MemoryWriter, MemoryPlace, Policy } from '@claw/core';
import { type LocalTime } from '@claw/core/lib';
import { comparable, entriesOf, type Entry, holding, lineEndOf, lineFor, withoutBullet } from './entries.ts';
import { checkEncoding, locate, LOGS, notesOf, readFile, UNTRUSTED_LOGS } from './folder.ts';
import { REMOVED } from './prompt.ts';

/** Makes the changes of one tool call. The policy reads and writes a file in one step, so none is lost to another. */
export class MemoryFileWriter {
  readonly #policy: Policy;
  readonly #call: MemoryWriter;
  readonly #stamp: string;
  readonly #log: string;

  constructor(policy: Policy, call: MemoryWriter, { day, time }: LocalTime) {
    const { turn, untrusted } = call;
    this.#policy = policy;
    this.#call = call;
    this.#stamp = `${day} ${time} ${turn.origin}${untrusted.turn ? ', after untrusted content' : ''}`;
    this.#log = `${untrusted.turn ? UNTRUSTED_LOGS : LOGS}/${day}.md`;
  }

  async remember(text: string, place: MemoryPlace): Promise<void> {
    const notes = notesOf(this.#call.turn.conversation);
    const path = { log: this.#log, user: notes[0]!, memory: notes.at(-1)! }[place];
    await this.#change(path, (file) => {
      if (place !== 'log' && entriesOf(file).some((entry) => isSame(entry, text))) return file;
      const end = lineEndOf(file);
      return `${file}${file === '' || file.endsWith('\n') ? '' : end}${lineFor(text, this.#stamp)}${end}`;
    });
  }

  async replace(old: string, text?: string): Promise<void> {
    const fact = findSingleFact(factsOf(this.#call.turn.conversation), old);
    await this.#change(fact.path, (file) => {
      const entries = Array.from(entriesOf(file), ({ raw }) => raw);
      const index = entries.indexOf(fact.raw);
      if (index === -1) throw new Error(`That entry of ${fact.path} has just changed. Read the file again.`);
      return entries.with(index, text ? lineFor(text, this.#stamp) + lineEndOf(file) : '').join('');
    });
    await this.remember(`${REMOVED} ${fact.path}: ${withoutBullet(fact.text)}`, 'log');
  }

  #change(path: string, change: (file: string) => string): Promise<string> {
    return this.#policy.write(this.#call, path, (file = '') => {
      checkEncoding(path, locate(this.#call.turn.conversation, path));
      return change(file);
    });
  }
}

export function factsOf(conversation: Conversation): (Entry & { path: string })[] {
  return notesOf(conversation).flatMap((path) =>
    entriesOf(readFile(locate(conversation, path)))
      .filter(({ text }) => text)
      .map((entry) => ({ ...entry, path }))
      .toArray(),
  );
}

/** An entry that is `old` wins over those that only hold it. */
function findSingleFact<Fact extends Entry>(facts: Fact[], old: string): Fact {
  const holds = holding(old);
  const matches = facts.filter(({ text }) => holds(text));
  const found = matches.length === 1 ? matches[0] : matches.find((fact) => isSame(fact, old));
  if (found) return found;
  const list = (some: Fact[]): string => some.map(({ text }) => text).join('\n') || '(none)';
  throw new Error(
    matches.length > 0
      ? `Several entries hold that text. Give more of the one that you mean:\n${list(matches)}`
      : `No entry holds that text. The entries are:\n${list(facts)}`,
  );
}

function isSame(entry: Entry, text: string): boolean {
  return comparable(entry.text) === comparable(text);
}
