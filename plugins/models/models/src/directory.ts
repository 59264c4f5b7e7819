import type { Context, Instance, ProviderClient } from '@claw/core';
import { kindOf, nearest, within } from '@claw/core/lib';
import type manifest from './manifest.ts';

const DEFAULT_WINDOW = 128_000;
/** A turn waits this long to learn the window, and then goes on without. */
const WINDOW_WAIT_MS = 2000;
/** A local server can be restarted with another window, so what it told is asked again after this long. */
const WINDOW_KEPT_MS = 5 * 60_000;

/** Finds the provider behind each `provider/id`. */
export class Directory {
  readonly #ctx: Context<typeof manifest>;
  readonly #clients = new Map<string, ProviderClient>();
  readonly #windows = new Map<string, { tokens: Promise<number | undefined>; at: number }>();

  constructor(ctx: Context<typeof manifest>) {
    this.#ctx = ctx;
  }

  /** Throws, naming the fix, unless the provider is set up. An id may hold slashes of its own. */
  resolve(model: string): Instance & { provider: string; id: string } {
    const [, provider, id] = /^([^/\s]+)\/(\S.*)$/.exec(model) ?? [];
    if (!provider || !id)
      throw new Error(`"${model}" is not a model. Write it as provider/id, such as ollama/qwen3.`);

    const host = this.#ctx.use('host');
    const kinds = this.#ctx.list('providers');
    if (!kindOf(provider, kinds)) {
      const names = [...new Set([...host.instances('providers'), ...kinds.map(({ name }) => name)])];
      const hint =
        names.length > 0
          ? `Did you mean ${nearest(provider, names)}? The providers are ${names.join(', ')}.`
          : 'No plugin offers one.';
      throw new Error(`There is no provider "${provider}". ${hint}`);
    }
    return { ...host.instance('providers', provider), provider, id };
  }

  async open(model: string): Promise<{ client: ProviderClient; id: string }> {
    const { provider, id, kind, settings } = this.resolve(model);
    const connect = await this.#ctx.load('providers', kind);
    const client = this.#clients.get(provider) ?? connect(provider, settings);
    this.#clients.set(provider, client);
    return { client, id };
  }

  async window(model: string): Promise<number> {
    let known = this.#windows.get(model);
    if (!known || Math.abs(Date.now() - known.at) > WINDOW_KEPT_MS) {
      known = { tokens: this.#askWindow(model), at: Date.now() };
      this.#windows.set(model, known);
    }
    return (await known.tokens) || DEFAULT_WINDOW;
  }

  /** For when a request has shown the window to be other than was thought. */
  forgetWindow(model: string): void {
    this.#windows.delete(model);
  }

  /** A failure is not reported here, since the request that follows meets it too. */
  async #askWindow(model: string): Promise<number | undefined> {
    try {
      const { client, id } = await this.open(model);
      return await within(WINDOW_WAIT_MS, () => client.window?.(id), 'no answer');
    } catch {
      return undefined;
    }
  }
}
