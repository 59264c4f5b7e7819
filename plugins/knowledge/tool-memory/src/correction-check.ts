import type { Call, Context, TurnInfo } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import type { Excerpt } from './changes.ts';
import type manifest from './manifest.ts';
import type { Said } from './said.ts';

/** A misled model must not get to try every fact until one slips through. */
const MAX_REFUSALS_IN_A_TURN = 2;
const INSTRUCTIONS = `You check a change to the notes that an assistant keeps for a person. You are given a note, the part of it that would be deleted, and the person's new message.
Answer YES if the message asks to forget that part, or says something that makes all of it untrue or out of date.
Answer NO if it does not, or if you are unsure. Answer with that one word.`;

/** Asks a model that sees only a stored fact and a person's own message whether the one ends the other. */
export class CorrectionCheck {
  readonly #ctx: Context<typeof manifest>;
  readonly #refusals = new WeakMap<TurnInfo, number>();

  constructor(ctx: Context<typeof manifest>) {
    this.#ctx = ctx;
  }

  async withdraws({ turn, signal }: Call, said: Said, old: Excerpt): Promise<boolean> {
    const refusals = this.#refusals.get(turn) ?? 0;
    if (refusals >= MAX_REFUSALS_IN_A_TURN) return false;
    const text = `Note: ${old.entry}\nPart to delete: ${old.text}\nMessage: ${said.text}`;
    try {
      const models = await this.#ctx.find('models');
      const chain = (await this.#ctx.find('modelChoices'))?.of(turn.conversation).chain ?? [];
      const answer = await models?.complete(chain, {
        system: INSTRUCTIONS,
        messages: [{ role: 'user', text }],
        tools: [],
        turn,
        signal,
      });
      if (/^\W*yes\b/i.test(answer?.text ?? '')) return true;
    } catch (error) {
      signal.throwIfAborted();
      this.#ctx.log.warn(`A correction was not checked, so it waits for the owner: ${messageOf(error)}`);
    }
    this.#refusals.set(turn, refusals + 1);
    return false;
  }
}
