import { setImmediate as yieldToOtherWork } from 'node:timers/promises';
import type { CliRun, History, Message, Store, StoredMessage } from '@claw/core';
import { fenced, listing, nearest, oneLine } from '@claw/core/lib';
import { ownerConversation } from '@claw/core/lib/conversation';

const EXPORT_FORMAT = 1;
const PAGE_MESSAGES = 1000;
/** The conversation that is meant when none is named. */
const USUAL = ownerConversation('main').id;

type Found = StoredMessage & { conversation: string };

interface Span {
  conversation: string;
  context: number;
  after: number;
  until: number;
}

type Summary = Pick<Span, 'conversation' | 'context'> & { messages: number; first: string; last: string };

/** `claw history`: reading what was said, in contexts that have ended too. */
export class Archive {
  readonly #store: Store;
  readonly #history: History;

  constructor(store: Store, history: History) {
    this.#store = store;
    this.#history = history;
  }

  contexts(conversation?: string): Summary[] {
    const sql = `SELECT count(*) AS messages, min(at) AS first, max(at) AS last FROM history_messages
                 WHERE conversation = ? AND id > ? AND id <= ?`;
    return (conversation ? [this.#known(conversation)] : this.#ids())
      .flatMap((id) => this.#spans(id))
      .flatMap(({ after, until, ...span }) => {
        const row = this.#store.get<{ messages: number; first: number; last: number }>(
          sql,
          span.conversation,
          after,
          until,
        )!;
        return row.messages > 0
          ? { ...span, messages: row.messages, first: iso(row.first), last: iso(row.last) }
          : [];
      });
  }

  list({ options: { conversation, json }, print }: CliRun<{ conversation?: string; json?: boolean }>): void {
    print(
      listing(this.contexts(conversation), {
        json,
        empty: 'Nothing has been said yet.',
        header: ['CONVERSATION', 'CONTEXT', 'MESSAGES', 'FIRST', 'LAST'],
        row: (each) => [
          each.conversation,
          String(each.context),
          String(each.messages),
          each.first,
          each.last,
        ],
      }),
    );
  }

  show({ args, options, print }: CliRun<{ context?: number; limit: number; json?: boolean }>): void {
    const { conversation, after, until } = this.#span(args[0], options.context);
    const newestFirst = Iterator.from(this.#history.recent(conversation, after, until + 1));
    const messages = newestFirst.take(options.limit).toArray().toReversed();
    if (options.json)
      return print(
        JSON.stringify(
          messages.map((stored) => toRecord({ ...stored, conversation })),
          undefined,
          2,
        ),
      );
    // Anyone may have written these, and a terminal obeys control characters.
    const text = messages
      .map(toMarkdown)
      .join('\n')
      .replaceAll(/(?![\n\t])\p{Cc}/gu, '');
    print(text || 'Nothing has been said yet.');
  }

  /** The newest messages that hold every word. */
  async find(query: string, limit: number, conversation?: string): Promise<Found[]> {
    const words = wordsOf(query);
    const hits: Found[] = [];
    for await (const page of this.#pagesBack(conversation && this.#known(conversation))) {
      for (const found of page) {
        const text = fold(textOf(found.message));
        if (words.every((word) => text.includes(word)) && hits.push(found) === limit) return hits;
      }
    }
    return hits;
  }

  async search({
    args,
    options,
    print,
  }: CliRun<{ conversation?: string; limit: number; json?: boolean }>): Promise<void> {
    const query = args.join(' ');
    const hits = await this.find(query, options.limit, options.conversation);
    print(
      listing(hits.map(toRecord), {
        json: options.json,
        empty: 'No message holds all of those words.',
        row: (hit) => [hit.at, hit.conversation, hit.role, excerpt(hit, query, 100)],
      }),
    );
  }

  async export({
    args,
    options,
    print,
    drained,
  }: CliRun<{ context?: number; format: string }>): Promise<void> {
    const { conversation, after, until } = this.#span(args[0], options.context);
    const markdown = options.format === 'markdown';
    if (markdown) print(`# ${conversation}\n`);
    for await (const page of this.#pages(after, until, conversation)) {
      print(page.map((found) => (markdown ? toMarkdown(found) : JSON.stringify(toRecord(found)))).join('\n'));
      await drained();
    }
  }

  /** Oldest first, letting the gateway get on with other work between pages. */
  async *#pages(after: number, until: number, conversation?: string): AsyncIterable<Found[]> {
    for (; ; await yieldToOtherWork()) {
      const page = this.#history.since(after, PAGE_MESSAGES, conversation).filter(({ id }) => id <= until);
      if (page.length === 0) return;
      yield page;
      after = page.at(-1)!.id;
    }
  }

  /** The same newest first, of one conversation or of them all. */
  async *#pagesBack(conversation?: string): AsyncIterable<Found[]> {
    const [only, values] = conversation ? ['conversation = ? AND', [conversation]] : ['', []];
    const sql = `SELECT * FROM history_messages WHERE ${only} id < ? ORDER BY id DESC LIMIT ${PAGE_MESSAGES}`;
    for (let before = Infinity; ; await yieldToOtherWork()) {
      const rows = this.#store.all<Omit<Found, 'message'> & { message: string }>(sql, ...values, before);
      if (rows.length === 0) return;
      yield rows.map((row) => ({ ...row, message: this.#store.fromJson<Message>(row.message) }));
      before = rows.at(-1)!.id;
    }
  }

  #ids(): string[] {
    return this.#store
      .all<{ id: string }>(
        `SELECT id FROM history_conversations WHERE spec ->> 'scratch' IS NOT true ORDER BY id`,
      )
      .map(({ id }) => id);
  }

  #known(id: string): string {
    if (id === USUAL || this.#history.conversation(id)) return id;
    const hint = nearest(id, this.#ids());
    throw new Error(`There is no conversation "${id}".${hint ? ` The nearest is "${hint}".` : ''}`);
  }

  #spans(conversation: string): Span[] {
    const sql = 'SELECT after FROM history_contexts WHERE conversation = ? ORDER BY after';
    const starts = this.#store.all<{ after: number }>(sql, conversation).map(({ after }) => after);
    // What an errand sent may be there before the first context has begun.
    return (starts.length > 0 ? starts : [0]).map((after, index) => ({
      conversation,
      context: index + 1,
      after,
      until: starts[index + 1] ?? Infinity,
    }));
  }

  #span(id = USUAL, context?: number): Omit<Span, 'context'> {
    const conversation = this.#known(id);
    if (context === undefined) return { conversation, after: 0, until: Infinity };
    const span = this.#spans(conversation)[context - 1];
    if (!span) throw new Error(`${conversation} has no context ${context}. See \`claw history list\`.`);
    return span;
  }
}

function fold(text: string): string {
  return text.normalize('NFKC').toLowerCase();
}

function wordsOf(query: string): string[] {
  return fold(query).split(/\s+/).filter(Boolean);
}

/** The part of a message around the query's first word. */
export function excerpt(message: Message, query: string, length: number): string {
  const text = textOf(message);
  return oneLine(
    text.slice(Math.max(0, fold(text).indexOf(wordsOf(query)[0] ?? '') - 30)).toWellFormed(),
    length,
  );
}

export function speakerOf(message: Message): string {
  if (message.role === 'user') return message.origin ?? 'user';
  return message.role === 'assistant' ? 'agent' : 'tool';
}

function iso(at: number): string {
  return `${new Date(at).toISOString().slice(0, 19)}Z`;
}

function toRecord({
  id,
  conversation,
  turn,
  at,
  message,
}: Found): Message & { at: string; conversation: string } {
  const place = { format: EXPORT_FORMAT, id, conversation, turn, at: iso(at) };
  return { ...place, ...message };
}

/** A message that claw itself added is only a note. */
function textOf(message: Message): string {
  return message.text || (message.role === 'user' && message.note) || '';
}

function toMarkdown({ at, message }: StoredMessage): string {
  if (message.role === 'tool') return `${fenced(message.text)}\n`;
  const calls =
    message.role === 'assistant' ? message.calls.map((call) => fenced(`${call.name} ${call.arguments}`)) : [];
  return `${[`## ${speakerOf(message)}, ${iso(at)}`, textOf(message), ...calls].filter(Boolean).join('\n\n')}\n`;
}
