import type { Thinking } from '../../contracts/index.ts';
import { objectionIn } from './failures.ts';

const ABOUT_REASONING = /think|reason|effort|encrypted/i;

/**
 * Finds how each model takes a reasoning level. Models differ, new ones come every month and most servers
 * cannot be asked, so it tries the wordings in turn and remembers the first that is taken.
 */
export class Ladder<Wording> {
  readonly #wordings: (level?: Thinking) => Wording[];
  readonly #taken = new Map<string, number>();

  /** `wordings` are the best first, and end with one that asks for nothing. */
  constructor(wordings: (level?: Thinking) => Wording[]) {
    this.#wordings = wordings;
  }

  async climb<Result>(
    model: string,
    level: Thinking | undefined,
    send: (wording: Wording) => Promise<Result>,
  ): Promise<Result> {
    const key = `${level} ${model}`;
    const wordings = this.#wordings(level);
    for (let step = this.#taken.get(key) ?? 0; ; step++) {
      try {
        const result = await send(wordings[step]!);
        this.#taken.set(key, step);
        return result;
      } catch (error) {
        if (step === wordings.length - 1 || !ABOUT_REASONING.test(objectionIn(error))) throw error;
      }
    }
  }
}
