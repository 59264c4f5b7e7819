import type { Context, Instance, ProviderClient } from '@claw/core';
import { forAgent, kindOf, messageOf, nearest, within } from '@claw/core/lib';
import { propertiesOf } from '@claw/core/lib/operations';
import type manifest from './manifest.ts';

const DEFAULT_WINDOW = 128_000;
const LIST_WAIT_MS = 10_000;
/** A turn waits this long to learn the window, and then goes on without. */
const WINDOW_WAIT_MS = 2000;
/** A local server can be restarted with another window, so what it told is asked again after this long. */
const WINDOW_KEPT_MS = 5 * 60_000;
/** A local server may tell a window only once a request has loaded the model, so it is soon asked again. */
const UNTOLD_KEPT_MS = 5000;

interface AskedWindow {
  tokens: Promise<number>;
  at: number;
  keptMs: number;
}

/** Finds the provider behind each `provider/id`. */
export class Directory {
  readonly #ctx: Context<typeof manifest>;
  readonly #clients = new Map<string, ProviderClient>();
  readonly #windows = new Map<string, AskedWindow>();

  constructor(ctx: Context<typeof manifest>) {
    this.#ctx = ctx;
  }

  /** Throws, naming the fix, unless the provider is set up. An id may hold slashes of its own. */
  resolve(model: string, settings?: object): Instance & { provider: string; id: string } {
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
    return { ...host.instance('providers', provider, settings), provider, id };
  }

  async open(model: string): Promise<{ client: ProviderClient; id: string }> {
    const { provider, id, kind, settings } = this.resolve(model);
    const connect = await this.#ctx.load('providers', kind);
    const client = this.#clients.get(provider) ?? connect(provider, settings);
    this.#clients.set(provider, client);
    return { client, id };
  }

  async list(): Promise<string[]> {
    const { config, secrets } = this.#ctx;
    const host = this.#ctx.use('host');
    const inUse = host.agents().flatMap((agent) => forAgent(config, agent).model?.split('/')[0] ?? []);
    const withKey = this.#ctx.list('providers').flatMap(({ name, declaration }) => {
      const key = propertiesOf(declaration.settings).apiKeyEnv?.default;
      return typeof key === 'string' && secrets.has(key) ? name : [];
    });
    const lists = await Promise.allSettled(
      Array.from(new Set([...inUse, ...host.instances('providers'), ...withKey]), async (provider) => {
        const { client } = await this.open(`${provider}/any`);
        const ids = await within(LIST_WAIT_MS, () => client.list?.(), 'no answer');
        return (ids ?? []).map((id) => `${provider}/${id}`);
      }),
    );
    return lists.flatMap((list) => (list.status === 'fulfilled' ? list.value : []));
  }

  async tryOut(model: string, signal: AbortSignal, given?: object): Promise<void> {
    const { provider, id, kind, settings } = this.resolve(model, given);
    const { tryOutModel } = await import('@claw/core/lib/provider');
    const connect = await this.#ctx.load('providers', kind);
    try {
      await tryOutModel(connect(provider, settings), id, signal);
    } catch (cause) {
      throw new Error(`${model} failed. ${messageOf(cause)}`, { cause });
    }
  }

  /** As the provider tells it, or else as a catalogue does, or else the default. */
  window(model: string): Promise<number> {
    const known = this.#windows.get(model);
    if (known && Math.abs(Date.now() - known.at) <= known.keptMs) return known.tokens;
    const asked: AskedWindow = {
      at: Date.now(),
      keptMs: WINDOW_KEPT_MS,
      tokens: this.#askWindow(model).then(async (told) => {
        const tokens = told || (await this.#listedWindow(model));
        if (!tokens) asked.keptMs = UNTOLD_KEPT_MS;
        return tokens || DEFAULT_WINDOW;
      }),
    };
    this.#windows.set(model, asked);
    return asked.tokens;
  }

  /** For when a request has shown the window to be other than was thought. */
  forgetWindow(model: string): void {
    this.#windows.delete(model);
  }

  async #listedWindow(model: string): Promise<number | undefined> {
    for (const { name } of this.#ctx.list('modelCatalogues')) {
      const listed = await this.#ctx
        .load('modelCatalogues', name)
        .then((catalogue) => catalogue.window(model))
        .catch(() => undefined);
      if (listed) return listed;
    }
    return undefined;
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
