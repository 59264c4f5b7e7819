declare module '@claw/core' {
  interface Points<D> {
    /** They are asked in order, and the first that knows is believed. */
    modelCatalogues: { declaration: object; value: ModelCatalogue };
  }
}

/** Dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  /** Read from the prompt cache. The default is `input`. */
  cached?: number;
  /** Written to the prompt cache. The default is `input`. */
  written?: number;
}

/** What is known of models, by `provider/id`, without asking their servers. */
export interface ModelCatalogue {
  /** The context window in tokens. */
  window(model: string): Promise<number | undefined>;
  /** The price of a call with a prompt of this size, made at this time. */
  price(model: string, promptTokens: number, at: Date): Promise<Price | undefined>;
}
