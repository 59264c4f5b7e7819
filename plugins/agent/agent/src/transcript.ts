import type {
  CompactionSummary,
  History,
  Message,
  ModelContext,
  StoredMessage,
  ToolCall,
  Turn,
} from '@claw/core';
import { tokensOf } from '@claw/core/lib/conversation';
import { openCalls } from '@claw/core/lib/engine';
import type { Sections } from './prompt.ts';
import { lastIdToSetAside, setAside } from './set-aside.ts';

/** The current context of one conversation, as a turn works on it. Every change is stored at once. */
export class Transcript {
  readonly #history: History;
  readonly #turn: Turn;
  #context?: ModelContext;
  #stored: StoredMessage[] = [];
  /** The messages since the model last gave an answer, even those that compaction has taken away. */
  readonly #unanswered: StoredMessage[] = [];

  /** Reads no further back than `budget` tokens before this turn, however long the conversation is. */
  constructor(history: History, turn: Turn, budget: number) {
    this.#history = history;
    this.#turn = turn;
    const { id } = turn.conversation;
    this.#context = history.context(id);
    const after = history.start(id);

    let tokens = 0;
    for (const whole of history.recent(id, after)) {
      const stored = this.#asSeen(whole);
      this.#stored.push(stored);
      if (stored.turn !== turn.id) tokens += tokensOf(stored.message);
      if (tokens > budget && stored.message.role === 'user') break;
    }
    this.#stored.reverse();

    for (const stored of history.recent(id, this.#context?.summary ? 0 : after)) {
      if (isAnswer(stored.message)) break;
      this.#unanswered.unshift(stored);
    }
  }

  /** Nothing until `begin` has been called for this context. */
  get context(): ModelContext | undefined {
    return this.#context;
  }

  get stored(): readonly StoredMessage[] {
    return this.#stored;
  }

  /** What the model reads: anything carried over, then the context's own messages. */
  get messages(): Message[] {
    const note = this.#context?.summary?.note;
    const carried: Message[] = note ? [{ role: 'user', text: '', note }] : [];
    return [...carried, ...this.#stored.map(({ message }) => message)];
  }

  get hasThisTurn(): boolean {
    return this.#stored.at(-1)?.turn === this.#turn.id;
  }

  /** Whether the model has anything to respond to. */
  get awaitsAnswer(): boolean {
    return this.#unanswered.length > 0;
  }

  get unansweredTurns(): string[] {
    return [...new Set(this.#unanswered.map(({ turn }) => turn))];
  }

  /** The calls of this turn that were stored and have no result. */
  get openCalls(): ToolCall[] {
    return openCalls(this.ofThisTurn);
  }

  get ofThisTurn(): Message[] {
    return this.#unanswered.flatMap(({ turn, message }) => (turn === this.#turn.id ? message : []));
  }

  append(message: Message): void {
    const stored = this.#history.append(this.#turn.conversation.id, this.#turn.id, message);
    this.#stored.push(stored);
    this.#unanswered.push(stored);
  }

  /** Fixes the system prompt for the messages from the `first` on. */
  begin(sections: Sections, first = 0, summary?: CompactionSummary): void {
    this.#stored = this.#stored.slice(first);
    const after = this.#stored[0] ? this.#stored[0].id - 1 : this.#history.start(this.#turn.conversation.id);
    const system = Object.values(sections).join('\n\n');
    const { tools = [], setAsideThrough } = this.#context ?? {};
    this.#save({ system, sections, tools, setAsideThrough, after, summary });
  }

  update(change: Partial<Pick<ModelContext, 'sections' | 'tools'>>): void {
    this.#save({ ...this.#context!, ...change });
  }

  /** For when the provider's cache has expired. */
  setOldOutputsAside(): void {
    const setAsideThrough = lastIdToSetAside(this.#stored);
    const earlier = this.#context?.setAsideThrough ?? 0;
    if (!this.#context || !setAsideThrough || setAsideThrough <= earlier) return;
    this.#save({ ...this.#context, setAsideThrough });
    this.#stored = this.#stored.map((stored) => (stored.id > earlier ? this.#asSeen(stored) : stored));
  }

  #asSeen(stored: StoredMessage): StoredMessage {
    return stored.id <= (this.#context?.setAsideThrough ?? 0) ? setAside(stored) : stored;
  }

  #save(context: ModelContext): void {
    this.#history.saveContext(this.#turn.conversation.id, context);
    this.#context = context;
  }
}

function isAnswer(message: Message): boolean {
  return message.role === 'assistant' && message.calls.length === 0;
}
