import type { Activity, OpenQuestion, Piece } from '@claw/core';
import { clip, plural } from '@claw/core/lib';
import { type Component, Container, Spacer } from '@earendil-works/pi-tui';
import type { Opening } from '../protocol.ts';
import { attached } from '../text.ts';
import { Marked, Prose } from './blocks.ts';
import { accent, bad, bold, dim, good, notable, type Style } from './theme.ts';

const ECHOED_LINES = 12;

interface LiveTurn {
  id: string;
  ended?: boolean;
  /** The text being written. Once `spent`, it stays only if tools follow it. */
  draft?: { prose: Prose; entry: Container; spent?: boolean };
  /** The lines of the tools that are running. */
  tools: Map<string, Marked>;
}

/** What has been said and done, above the input. */
export class Transcript extends Container {
  #turn?: LiveTurn;
  #lastTools?: Container;
  readonly #recapped = new Map<string, Container>();

  /** A turn of this terminal is running. */
  get isLive(): boolean {
    return !!this.#turn;
  }

  /** The turn has ended, and its reply is on its way. */
  get awaitsReply(): boolean {
    return !!this.#turn?.ended;
  }

  recap(recent: Opening['recent']): void {
    for (const { said, reply } of recent) {
      this.#add(new Marked(dim('›'), said, dim));
      if (reply) this.#recapped.set(reply, this.#add(new Prose(reply, dim)));
      else this.note('No reply yet.');
    }
  }

  said(text: string): void {
    const lines = text.split('\n');
    const more = lines.length - ECHOED_LINES;
    const start = clip(lines.slice(0, ECHOED_LINES).join('\n'), 2000);
    this.#add(new Marked(accent('›'), more > 0 ? `${start}\n… ${plural(more, 'more line')}` : start, bold));
  }

  note(text: string, style: Style = dim): void {
    this.#add(new Marked(' ', text, style));
  }

  progress(id: string, activity: Activity): void {
    if (activity.type === 'started') {
      // A turn starts again when the process that ran it has died.
      this.#endTurn(false);
      this.#turn = { id, tools: new Map() };
    }
    const turn = this.#turn;
    if (turn?.id !== id) return;
    if (activity.type === 'text') this.#write(turn, activity.delta);
    if (activity.type === 'discard' && turn.draft) turn.draft.spent = true;
    if (activity.type === 'tool') this.#tool(turn, activity);
    // A turn that has an ending stays live until its reply comes, to take the draft's place.
    if (activity.type === 'ended' && activity.status) turn.ended = true;
    else if (activity.type === 'ended') this.#endTurn(false);
  }

  piece(piece: Piece, missed: boolean): void {
    const { text, ending, turn } = piece;
    if (ending && turn === this.#turn?.id) this.#endTurn(ending === 'stopped');
    if (missed) {
      const repeat = this.#recapped.get(text);
      if (repeat) this.removeChild(repeat);
      this.note('While you were away', notable);
    }
    const style = ending === 'stopped' ? dim : ending && ending !== 'answered' ? bad : undefined;
    if (text) this.#add(new Prose(text, style));
    for (const line of attached(piece)) this.note(line, accent);
  }

  question(question: OpenQuestion): void {
    this.#add(new Prose(question.text));
    for (const line of attached(question)) this.note(line, accent);
  }

  #write(turn: LiveTurn, delta: string): void {
    if (turn.draft && !turn.draft.spent) return turn.draft.prose.append(delta);
    if (turn.draft) this.removeChild(turn.draft.entry);
    const prose = new Prose(delta);
    turn.draft = delta.trim() === '' ? undefined : { prose, entry: this.#add(prose) };
  }

  #tool(turn: LiveTurn, { id, line, state }: Activity & { type: 'tool' }): void {
    turn.draft = undefined;
    if (state !== 'running') {
      turn.tools.get(id)?.setMark(state === 'done' ? good('✓') : bad('✗'));
      return void turn.tools.delete(id);
    }
    const shown = new Marked(notable('•'), line, dim);
    turn.tools.set(id, shown);
    if (!this.#lastTools || this.children.at(-1) !== this.#lastTools) this.#lastTools = this.#add(shown);
    else this.#lastTools.addChild(shown);
  }

  #endTurn(keepDraft: boolean): void {
    const { draft, tools } = this.#turn ?? {};
    if (draft && (draft.spent || !keepDraft)) this.removeChild(draft.entry);
    for (const line of tools?.values() ?? []) line.setMark(bad('?'));
    this.#turn = undefined;
  }

  #add(content: Component): Container {
    const entry = new Container();
    for (const child of [new Spacer(1), content]) entry.addChild(child);
    this.addChild(entry);
    return entry;
  }
}
