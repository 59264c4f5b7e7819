// For APIs whose answer is a row of thoughts, texts and calls, and which want it back in that order.
import type { AssistantMessage, Message, ModelRequest, ToolCall, Usage } from '../../contracts/index.ts';
import { checked, type Cut } from './answer.ts';
import { objectionIn } from './failures.ts';
import { NO_ANSWER } from './wire.ts';

/** A `thought` is sealed by the provider and goes back as it came. So do `fields`. */
export type Piece<Thought, Fields = never> =
  | { thought: Thought }
  | { text: string; fields?: Fields }
  | { call: ToolCall; fields?: Fields };

/** A piece as it is stored. Text and calls are in the message already, so it only points at them. */
type Place<Thought, Fields> =
  | { thought: Thought }
  | { from: number; to: number; fields?: Fields }
  | { call: number; fields?: Fields };

interface Opaque<Thought, Fields> {
  version: 1;
  places?: Place<Thought, Fields>[];
  /** It was written without the thoughts before it, so those are never sent again. */
  afresh?: boolean;
}

/** Puts an answer together. */
export class Draft<Thought, Fields = never> {
  usage?: Usage;
  readonly #request: ModelRequest;
  readonly #places: Place<Thought, Fields>[] = [];
  readonly #calls: ToolCall[] = [];
  #text = '';
  /** Where the text that is being written began. */
  #from?: number;

  constructor(request: ModelRequest) {
    this.#request = request;
  }

  get hasOpenText(): boolean {
    return this.#from !== undefined;
  }

  write(delta: string): void {
    if (!delta) return;
    const gap = this.#from === undefined && this.#text ? '\n\n' : '';
    this.#from ??= this.#text.length + gap.length;
    this.#text += gap + delta;
    this.#request.onText?.(gap + delta);
  }

  endText(fields?: Fields): void {
    if (this.#from !== undefined) this.#places.push({ from: this.#from, to: this.#text.length, fields });
    this.#from = undefined;
  }

  addCall(call: ToolCall, fields?: Fields): void {
    const index = this.#calls.push({ ...call, arguments: call.arguments.trim() || '{}' }) - 1;
    this.#places.push({ call: index, fields });
  }

  addThought(thought: Thought): void {
    this.#places.push({ thought });
  }

  finish({ author, afresh }: Replay, cut?: Cut): AssistantMessage {
    this.endText();
    const kept = !cut && this.#places.some((place) => 'thought' in place || place.fields);
    const opaque: Opaque<Thought, Fields> = {
      version: 1,
      ...(kept && { places: this.#places }),
      ...(afresh && { afresh }),
    };
    const answer = { text: this.#text.trim(), calls: this.#calls, model: author, usage: this.usage };
    // The places count from the start of the text, so it is trimmed only where there are none.
    if (kept && answer.text) answer.text = this.#text;
    return checked({ role: 'assistant', ...answer, ...((kept || afresh) && { opaque }) }, this.#request, cut);
  }
}

/** Which stored thoughts one request sends back. */
export class Replay {
  /** The model, as `provider/id`. It gets only the thoughts that it wrote itself. */
  readonly author: string;
  #afresh = false;
  readonly #own: Set<Message>;

  constructor(author: string, messages: Message[]) {
    this.author = author;
    const own = messages.filter((message) => message.role === 'assistant' && message.model === author);
    const first = own.findLastIndex((message) => opaqueOf(message)?.afresh);
    this.#own = new Set(own.slice(Math.max(first, 0)).filter((message) => opaqueOf(message)?.places));
  }

  get afresh(): boolean {
    return this.#afresh;
  }

  /**
   * Runs `send`, and once more without any thoughts if the server finds them `stale`. A seal holds only for
   * the account, and with some models only for the prompt, tools and messages, that it was made with.
   */
  async unless<Result>(stale: RegExp, send: () => Promise<Result>): Promise<Result> {
    try {
      return await send();
    } catch (error) {
      if (this.#own.size === 0 || !stale.test(objectionIn(error))) throw error;
      this.#own.clear();
      this.#afresh = true;
      return send();
    }
  }

  /** There is at least one, and no text is blank. */
  pieces<Thought, Fields = never>(message: AssistantMessage): Piece<Thought, Fields>[] {
    const places: Place<Thought, Fields>[] = this.#own.has(message)
      ? opaqueOf<Thought, Fields>(message)!.places!
      : [{ from: 0, to: Infinity }, ...message.calls.map((_, call) => ({ call }))];
    const pieces = places.flatMap((place): Piece<Thought, Fields>[] => {
      if ('thought' in place) return [place];
      if ('call' in place) return [{ call: message.calls[place.call]!, fields: place.fields }];
      const text = message.text.slice(place.from, place.to).toWellFormed();
      return text.trim() ? [{ text, fields: place.fields }] : [];
    });
    // A thought must lead to something.
    while (pieces.length > 0 && 'thought' in pieces.at(-1)!) pieces.pop();
    return pieces.length > 0 ? pieces : [{ text: NO_ANSWER }];
  }
}

function opaqueOf<Thought, Fields>(message: Message): Opaque<Thought, Fields> | undefined {
  const opaque = (message as AssistantMessage).opaque as Opaque<Thought, Fields> | undefined;
  return opaque?.version === 1 ? opaque : undefined;
}
