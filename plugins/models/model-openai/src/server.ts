import type { ProviderSettings, Secrets } from '@claw/core';
import { Endpoint, send } from '@claw/core/lib/provider';
import { OpenAI } from 'openai/client';
import { StreamEnd } from './chat/stream-end.ts';

export interface Reply extends Response {
  end?: StreamEnd;
}

/** One configured server, and the client that talks to it. */
export class OpenAiServer extends Endpoint {
  /** The preset. */
  readonly kind: string;
  readonly client: OpenAI;

  constructor(kind: string, name: string, settings: ProviderSettings, secrets: Secrets) {
    super(name, settings, secrets);
    this.kind = kind;
    this.client = new OpenAI({
      baseURL: settings.baseUrl,
      // The library insists on a key, but none of its headers are sent.
      apiKey: 'unused',
      fetch: (url, init = {}) => this.#fetch(url as string, init),
      // Retries and patience belong to the models service.
      maxRetries: 0,
      timeout: 3_600_000,
      logLevel: 'off',
    });
  }

  async #fetch(url: string, init: RequestInit): Promise<Reply> {
    const key = this.key();
    const end = new StreamEnd();
    const headers = { ...(key && { authorization: `Bearer ${key}` }), ...this.headers() };
    const reply = await send(url, init, headers, (bytes) => end.see(bytes));
    return Object.assign(reply, { end });
  }
}
