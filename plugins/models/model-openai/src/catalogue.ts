import type { OpenAiServer } from './server.ts';

interface Entry {
  id: string;
  owned_by?: string;
  /** vLLM */
  max_model_len?: number;
  /** OpenRouter, Together */
  context_length?: number;
  /** Groq */
  context_window?: number;
  /** LiteLLM */
  max_input_tokens?: number;
  /** LM Studio */
  loaded_context_length?: number;
  /** llama.cpp's router: how it starts this model's server */
  status?: { args?: string[] };
}

/** Servers whose list of models tells no window, so that asking would only delay the turn. */
const UNTOLD = new Set(['openai', 'gemini', 'deepseek']);
/** These may be any server. The owner in its list of models gives away which. */
const UNNAMED = new Set(['custom', 'responses']);
const OWNERS: Record<string, string> = {
  library: 'ollama',
  llamacpp: 'llamacpp',
  organization_owner: 'lmstudio',
};
const GLANCE_MS = 1000;
const PATIENT_MS = 9000;

/** What a server offers, and with how much context. */
export class Catalogue {
  readonly #server: OpenAiServer;
  /** LM Studio unloads an idle model, and loads it again as it was. */
  readonly #lastLoadedWindows = new Map<string, number>();
  #kind: string;

  constructor(server: OpenAiServer) {
    this.#server = server;
    this.#kind = server.kind;
  }

  async ids(): Promise<string[]> {
    // Gemini lists its models with a prefix that requests do not need.
    return (await this.#entries(PATIENT_MS)).map(({ id }) => id.replace(/^models\/(?=gem)/, ''));
  }

  /** The window as it is served, which may be far below what the model was trained for. */
  async window(model: string): Promise<number | undefined> {
    if (UNTOLD.has(this.#kind)) return undefined;
    const entries = this.#kind === 'ollama' ? [] : await this.#entries(GLANCE_MS);
    if (UNNAMED.has(this.#kind)) this.#kind = OWNERS[entries[0]?.owned_by ?? ''] ?? 'custom';
    switch (this.#kind) {
      case 'ollama':
        return (await this.ollamaWindow(model)) ?? this.#ollamaSetting(model);
      case 'llamacpp':
        return this.#llamaCppWindow(model, entries);
      case 'lmstudio':
        return this.#lmStudioWindow(model);
      default: {
        const entry = entries.find(({ id }) => id === model);
        return (
          entry?.max_model_len ?? entry?.context_length ?? entry?.context_window ?? entry?.max_input_tokens
        );
      }
    }
  }

  /** Nothing, unless the model is loaded. */
  async ollamaWindow(model: string): Promise<number | undefined> {
    const running = await this.#native<{ models?: { name: string; context_length?: number }[] }>('/api/ps');
    if (running?.models) this.#kind = 'ollama';
    return running?.models?.find(({ name }) => name === model || name === `${model}:latest`)?.context_length;
  }

  /** Ollama's compatible API cannot set the window, but a copy of the model can. It shares the weights. */
  async widen(model: string, tokens: number): Promise<string | undefined> {
    if (this.#kind !== 'ollama') return undefined;
    const copy = `${model}${model.includes(':') ? '-' : ':'}${Math.round(tokens / 1024)}k`;
    const body = { model: copy, from: model, parameters: { num_ctx: tokens }, stream: false };
    await this.#server.client.post(`${this.#server.root}/api/create`, { body, timeout: 60_000 });
    return copy;
  }

  /** The `num_ctx` that a model was made with, which is known before it is loaded. Ollama serves no more than it was trained for. */
  async #ollamaSetting(model: string): Promise<number | undefined> {
    const shown = await this.#server.client
      .post<{ parameters?: string; model_info?: Record<string, number> }>(`${this.#server.root}/api/show`, {
        body: { model },
        timeout: GLANCE_MS,
      })
      .catch(() => undefined);
    const asked = Number(/^num_ctx\s+(\d+)/m.exec(shown?.parameters ?? '')?.[1]);
    const trained = Object.entries(shown?.model_info ?? {}).find(([key]) =>
      /^[^.]+\.context_length$/.test(key),
    )?.[1];
    return Math.min(asked, trained ?? Infinity) || undefined;
  }

  /** A router has no window of its own. Asking about a model must not load it, as that may push another out. */
  async #llamaCppWindow(model: string, entries: Entry[]): Promise<number | undefined> {
    const entry = entries.find(({ id }) => id === model);
    const askProps = async (query: string): Promise<number | undefined> =>
      (await this.#native<{ default_generation_settings?: { n_ctx?: number } }>(`/props${query}`))
        ?.default_generation_settings?.n_ctx;
    return (
      (await askProps('')) ||
      (await askProps(`?model=${encodeURIComponent(model)}&autoload=false`)) ||
      windowFromArguments(entry?.status?.args ?? [])
    );
  }

  async #lmStudioWindow(model: string): Promise<number | undefined> {
    const listed = await this.#native<{ data?: Entry[] }>('/api/v0/models');
    const loaded = listed?.data?.find(({ id }) => id === model)?.loaded_context_length;
    if (loaded) this.#lastLoadedWindows.set(model, loaded);
    return this.#lastLoadedWindows.get(model);
  }

  async #entries(timeout: number): Promise<Entry[]> {
    const list = await this.#server.client.get<Entry[] | { data?: Entry[] }>('/models', { timeout });
    return Array.isArray(list) ? list : (list.data ?? []);
  }

  /** A route of the server's own API, which lies beside `/v1`. A proxy may not pass it on. */
  #native<Body>(path: string): Promise<Body | undefined> {
    return this.#server.client
      .get<Body>(this.#server.root + path, { timeout: GLANCE_MS })
      .catch(() => undefined);
  }
}

/** llama.cpp divides its context among the slots that it is told to have, unless they share it. */
function windowFromArguments(args: string[]): number | undefined {
  const valueOf = (flag: string): number => (args.includes(flag) ? Number(args[args.indexOf(flag) + 1]) : 0);
  const slots = args.includes('--kv-unified') ? 1 : Math.max(valueOf('--parallel'), 1);
  return Math.floor(valueOf('--ctx-size') / slots) || undefined;
}
