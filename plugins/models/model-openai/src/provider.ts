import type { AssistantMessage, ModelRequest, ProviderClient } from '@claw/core';
import { modelError } from '@claw/core/lib';
import type { Catalogue } from './catalogue.ts';
import type { OpenAiServer } from './server.ts';

/** One of the two APIs that answer a conversation. */
export interface Api {
  /** `author` is the model as `provider/id`. */
  complete(model: string, author: string, request: ModelRequest): Promise<AssistantMessage>;
}

export class CompatibleProvider implements ProviderClient {
  readonly #server: OpenAiServer;
  readonly #catalogue: Catalogue;
  readonly #api: Api;

  constructor(server: OpenAiServer, catalogue: Catalogue, api: Api) {
    this.#server = server;
    this.#catalogue = catalogue;
    this.#api = api;
  }

  complete(model: string, request: ModelRequest): Promise<AssistantMessage> {
    const author = `${this.#server.name}/${model}`;
    return this.#server.attempt(() => this.#api.complete(model, author, request), request);
  }

  async window(model: string): Promise<number | undefined> {
    return this.#server.settings.contextWindow ?? this.#catalogue.window(model);
  }

  embed(model: string, input: string[], signal: AbortSignal): Promise<number[][]> {
    return this.#server.attempt(async () => {
      // The library would ask for base64, which not every compatible server speaks.
      const request = { model, input, encoding_format: 'float' } as const;
      const { data } = await this.#server.client.embeddings.create(request, { signal });
      return data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => embedding);
    });
  }

  transcribe(model: string, audio: File, signal: AbortSignal): Promise<string> {
    return this.#server.attempt(async () => {
      const body = new FormData();
      body.set('model', model);
      body.set('file', audio);
      // The library's own method would first try our `fetch` on a `data:` URL.
      const { text } = await this.#server.client.post<{ text?: unknown }>('/audio/transcriptions', {
        body,
        signal,
      });
      if (typeof text === 'string') return text;
      throw modelError('refused', `${this.#server.settings.baseUrl} answered with no transcript.`);
    });
  }

  list(): Promise<string[]> {
    return this.#server.attempt(() => this.#catalogue.ids());
  }

  widen(model: string, tokens: number): Promise<string | undefined> {
    return this.#server.attempt(() => this.#catalogue.widen(model, tokens));
  }
}
