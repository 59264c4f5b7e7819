import type { Usage } from '@claw/core';
import type { Price } from '@claw/model-catalogue';
import type { Ledger } from './ledger.ts';
import type { Ctx } from './settings.ts';

/** What calls cost: by the owner's `prices`, or else by a catalogue's. */
export class Prices {
  readonly #ctx: Ctx;
  readonly #ledger: Ledger;
  #catchingUp?: Promise<void>;
  #isCaughtUp = false;

  constructor(ctx: Ctx, ledger: Ledger) {
    this.#ctx = ctx;
    this.#ledger = ledger;
  }

  get isCaughtUp(): boolean {
    return this.#isCaughtUp;
  }

  /** In dollars, or null if no price is known. `usage` is the sum of this many calls. */
  async costOf(model: string, usage: Usage, at = new Date(), calls = 1): Promise<number | null> {
    const { input, cached, written = 0, output } = usage;
    const price = await this.#priceOf(model, input / calls, at);
    if (!price) return null;
    const forCache = cached * (price.cached ?? price.input) + written * (price.written ?? price.input);
    return ((input - cached - written) * price.input + forCache + output * price.output) / 1e6;
  }

  /** Prices the calls that were made before their price was known. Once is enough, as new prices restart the plugin. */
  catchUp(): Promise<void> {
    return (this.#catchingUp ??= this.#priceEarlierCalls().then(
      () => void (this.#isCaughtUp = true),
      (error: unknown) => {
        this.#catchingUp = undefined;
        throw error;
      },
    ));
  }

  async #priceEarlierCalls(): Promise<void> {
    const priced: (() => void)[] = [];
    for (const row of this.#ledger.unpriced()) {
      const cost = await this.costOf(row.model, row, new Date(`${row.day}T12:00Z`), row.calls);
      if (cost !== null) priced.push(() => this.#ledger.price(row, cost));
    }
    if (priced.length > 0) await this.#ctx.use('store').batch(() => priced.forEach((record) => record()));
  }

  async #priceOf(model: string, promptTokens: number, at: Date): Promise<Price | undefined> {
    const own = this.#ctx.config.prices.find((each) => each.model === model);
    if (own) return own;
    for (const { name } of this.#ctx.list('modelCatalogues')) {
      // A broken catalogue must not lose an answer. Its calls are shown as unpriced.
      const listed = await this.#ctx
        .load('modelCatalogues', name)
        .then((catalogue) => catalogue.price(model, promptTokens, at))
        .catch(() => undefined);
      if (listed) return listed;
    }
    return undefined;
  }
}
