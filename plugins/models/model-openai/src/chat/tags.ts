const TOKEN = /(`{1,16}|\n|<\/?(?:think|thinking|thought|tool_call)>)/;
/** The end of a chunk, where it may be the start of a token. */
const UNFINISHED = /(?:`{1,16}|<\/?[a-z_]{0,9})$/;

/**
 * Takes `<think>` blocks and `<tool_call>` blocks out of streamed text, wherever the chunks are cut.
 * A tag in Markdown code is only text.
 */
export class TagFilter<Call> {
  readonly #onText: (text: string) => void;
  readonly #readCall: (body: string) => Call | undefined;
  readonly #calls: Call[] = [];
  #text = '';
  #held = '';
  /** The last character shown. */
  #last = '';
  /** The length of the run of backticks that opened the code that the text is in. */
  #ticks = 0;
  #block?: { tag: string; body: string };
  #thought = false;

  /** A block for which `readCall` returns nothing stays in the text. */
  constructor(onText: (text: string) => void, readCall: (body: string) => Call | undefined) {
    this.#onText = onText;
    this.#readCall = readCall;
  }

  push(chunk: string): void {
    const text = this.#held + chunk;
    this.#held = UNFINISHED.exec(text.slice(-16))?.[0] ?? '';
    const tokens = text.slice(0, text.length - this.#held.length).split(TOKEN);
    this.#emit(tokens.map((token, index) => this.#take(token, index % 2 === 1)).join(''));
  }

  end(): { text: string; calls: Call[] } {
    let rest = this.#take(this.#held, false);
    if (this.#block) {
      const { tag, body } = this.#block;
      // Left open at the start, a thought is all there is. Later on, the tag was only mentioned.
      if (tag === '<tool_call>') rest += this.#closeCall(body, '');
      else if (this.#text) rest += this.#show(tag + body);
    }
    this.#emit(rest);
    return { text: this.#text.trimEnd(), calls: this.#calls };
  }

  /** Returns what there is to show for a token, or for the text between two. */
  #take(token: string, special: boolean): string {
    if (this.#block) return this.#inBlock(this.#block, token);
    if (!special) return this.#show(token);

    if (token === '\n') {
      if (this.#ticks < 3) this.#ticks = 0;
    } else if (token.startsWith('`')) {
      if (this.#ticks === 0) this.#ticks = token.length;
      else if (token.length >= this.#ticks) this.#ticks = 0;
    } else if (this.#ticks === 0 && !token.startsWith('</')) {
      this.#block = { tag: token, body: '' };
      return '';
    } else if (this.#ticks === 0 && token === '</think>' && !this.#thought && !/[ "'(]/.test(this.#last)) {
      // Some chat templates write the opening tag themselves, so all that came before was thought.
      this.#thought = true;
      this.#text = this.#last = '';
      return '';
    }
    return this.#show(token);
  }

  #inBlock(block: { tag: string; body: string }, token: string): string {
    if (token !== block.tag.replace('<', '</')) {
      block.body += token;
      return '';
    }
    this.#block = undefined;
    if (block.tag === '<tool_call>') return this.#closeCall(block.body, token);
    this.#thought = true;
    return '';
  }

  #closeCall(body: string, closing: string): string {
    const call = this.#readCall(body);
    if (!call) return this.#show(`<tool_call>${body}${closing}`);
    this.#calls.push(call);
    return '';
  }

  #show(text: string): string {
    const shown = this.#text ? text : text.trimStart();
    this.#text += shown;
    this.#last = shown.at(-1) ?? this.#last;
    return shown;
  }

  #emit(text: string): void {
    if (text) this.#onText(text);
  }
}
