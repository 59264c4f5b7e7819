import type { Call, Context, Conversation, Memory, MemoryPlace, Passage } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { apply, type Change, changeOf, comparable, asOwnersWord } from './changes.ts';
import type manifest from './manifest.ts';
import { UntrustedNotes } from './notes.ts';
import { KeepOffers } from './offers.ts';
import { CorrectionCheck } from './correction-check.ts';
import { entryFor, restates, type Said, whatWasSaid, wordsOf } from './said.ts';
import { lastSource } from './source.ts';
import { MIGRATIONS } from './tables.ts';

const WAITS = 'It changes the lasting facts if the owner keeps it, which they are offered. Do not ask them.';

const STILL_SEARCHABLE =
  'Search still finds it in the log, and wherever it was said. Your owner erases every copy with `/memory forget PHRASE`.';

/**
 * Stands between the model and whichever plugin provides memory. In an exposed context the model's words go only
 * where search finds them: the lasting facts change by a person's own message, or by the owner's Keep.
 */
export class GuardedMemory {
  readonly offers: KeepOffers;
  readonly #ctx: Context<typeof manifest>;
  readonly #memory: Memory;
  readonly #notes: UntrustedNotes;
  readonly #corrections: CorrectionCheck;

  constructor(ctx: Context<typeof manifest>) {
    ctx.use('store').migrate('memory-tool', MIGRATIONS);
    this.offers = new KeepOffers(ctx);
    this.#ctx = ctx;
    this.#memory = ctx.use('memory');
    this.#notes = new UntrustedNotes(ctx.use('store'));
    this.#corrections = new CorrectionCheck(ctx);
  }

  /** Returns what to tell the model, as `replace` does. */
  async add(call: Call, text: string, place: MemoryPlace): Promise<string> {
    if (!call.exposed) {
      await apply(this.#memory, asOwnersWord(call), { place, text });
      return 'Saved.';
    }
    const candidates = this.#said(call);
    const said = candidates.find((each) => restates(text, each));
    if (!said || !comparable(said.text).includes(comparable(text))) await this.#note(call, text);
    if (said) {
      await this.#applyOrPropose(call, { place, text: entryFor(said) });
      return `Saved as: ${entryFor(said)}`;
    }
    if (place === 'log') return 'Saved.';
    return [
      'Saved where search finds it.',
      this.#propose(call, { place, text }) && WAITS,
      candidates.length > 0 && 'If it is what you were just told, add it again in those exact words.',
    ]
      .filter(Boolean)
      .join(' ');
  }

  /** Without `text`, it removes. */
  async replace(call: Call, old: string, text?: string): Promise<string> {
    const change = await changeOf(this.#memory, call.turn.conversation, old);
    const done = text ? 'Replaced' : 'Removed';
    if (!call.exposed) {
      // Where no one entry holds it, the plugin has the last word, and its error lists the entries.
      await (change
        ? apply(this.#memory, asOwnersWord(call), { ...change, text })
        : this.#memory.replace(asOwnersWord(call), old, text));
      return `${done}: ${change?.old.text ?? old}\n${text ? `With: ${text}` : STILL_SEARCHABLE}`;
    }
    if (!change) throw new Error('Exactly one lasting fact must hold "old". Copy it as your notes have it.');

    const candidates = this.#said(call);
    const restated = text ? candidates.find((each) => restates(text, each)) : undefined;
    const said = restated ?? candidates[0];
    if (said && (await this.#corrections.withdraws(call, said, change.old))) {
      await this.#applyOrPropose(call, { ...change, text: text && entryFor(said) });
      if (text && !restated) await this.#note(call, text);
      return `${done}: ${change.old.text}${text ? `\nSaved as: ${entryFor(said)}` : ''}`;
    }
    if (restated) await this.#applyOrPropose(call, { place: change.place, text: entryFor(restated) });
    else if (text) await this.#note(call, text);
    const waits = this.#propose(call, { ...change, text: restated ? undefined : text });
    return [
      restated && `Saved as: ${entryFor(restated)}\n`,
      'The old fact stays, since you were not clearly told that it no longer holds. ',
      waits && WAITS,
    ]
      .filter(Boolean)
      .join('')
      .trim();
  }

  async search(conversation: Conversation, query: string, limit: number): Promise<Passage[]> {
    const found = await this.#memory.search(conversation, query, limit);
    const notes = this.#notes.search(
      conversation,
      query,
      Math.max(limit - found.length, Math.floor(limit / 3)),
    );
    return [...found.slice(0, limit - notes.length), ...notes];
  }

  async forget(conversation: Conversation, text: string, most: number): Promise<Passage[]> {
    const spaced = (each: string): string => ` ${wordsOf(comparable(each)).join(' ')} `;
    const holds = (each: string): boolean => spaced(each).includes(spaced(text));
    const notes = this.#notes.holding(conversation, holds);
    if (notes.length > most)
      throw new Error(
        `${notes.length} notes hold that text, so nothing was removed. Give more of it, or add --yes.`,
      );
    const gone = await this.#memory.forget(conversation, text, most - notes.length);
    this.offers.forget(conversation, holds);
    return [...gone, ...this.#notes.remove(notes)];
  }

  #said({ turn }: Call): Said[] {
    return whatWasSaid(this.#ctx.use('history'), turn).map((said) => ({
      ...said,
      text: this.#ctx.use('host').redact(said.text),
    }));
  }

  /** Making room in a full file takes the owner's Keep, so what did not fit waits along with that. */
  async #applyOrPropose(call: Call, change: Change): Promise<void> {
    try {
      await apply(this.#memory, asOwnersWord(call), change);
    } catch (error) {
      if (change.place === 'log' || !this.#propose(call, change)) throw error;
      throw new Error(
        `${messageOf(error)}\n\nThe owner is offered this change, with any that you make next.`,
        { cause: error },
      );
    }
  }

  #propose({ turn }: Call, change: Change): boolean {
    return this.offers.propose(turn, change, lastSource(this.#ctx.use('history'), turn));
  }

  /** Saves the model's own words, with their source, where no prompt takes them from. */
  async #note(call: Call, text: string): Promise<void> {
    const note = `${text} (after ${lastSource(this.#ctx.use('history'), call.turn)})`;
    try {
      await this.#memory.remember({ ...call, untrusted: { turn: true } }, note, 'log');
    } catch {
      // A memory plugin may refuse all that is untrusted.
      this.#notes.add(call.turn.conversation, note);
    }
  }
}
