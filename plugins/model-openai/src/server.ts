import type { ProviderSettings, Secrets } from '@claw/core';
import { modelError } from '@claw/core/lib';
import { OpenAI } from 'openai/client';
import { send } from './transport.ts';

/** One configured server, and the client that talks to it. */
export class Server {
  /** The preset. */
  readonly kind: string;
  /** Its key under `providers` in config.yaml. */
  readonly name: string;
  readonly settings: ProviderSettings;
  readonly client: OpenAI;
  readonly #secrets: Secrets;

  constructor(kind: string, name: string, settings: ProviderSettings, secrets: Secrets) {
    this.kind = kind;
    this.name = name;
    this.settings = settings;
    this.#secrets = secrets;
    this.client = new OpenAI({
      baseURL: settings.baseUrl,
      // The library takes keys and headers from OPENAI_* variables, whichever server it talks to. So none
      // of its headers are sent, and this key is only there because it insists on one.
      apiKey: 'unused',
      fetch: (url, init = {}) => send(url as string, init, this.#headers()),
      // Retries and patience belong to the models service.
      maxRetries: 0,
      timeout: 3_600_000,
      logLevel: 'off',
    });
  }

  /** Read for each request, so that a new key needs no restart. */
  key(): string | undefined {
    const { apiKeyEnv } = this.settings;
    if (!apiKeyEnv) return undefined;
    const key = this.#secrets.get(apiKeyEnv)?.trim();
    if (key && /^[ -~]+$/.test(key)) return key;
    const problem = key ? 'holds characters that no key has' : 'is not set';
    throw modelError('refused', `${apiKeyEnv} ${problem}. Set it with: claw secret set ${apiKeyEnv}`);
  }

  /** The address of a route of the server's own API, which lies beside `/v1`. */
  native(path: string): string {
    return this.settings.baseUrl.replace(/(\/v1)?\/*$/, '') + path;
  }

  #headers(): Record<string, string> {
    const key = this.key();
    return {
      accept: 'application/json',
      'content-type': 'application/json',
      'user-agent': 'claw',
      ...(key && { authorization: `Bearer ${key}` }),
    };
  }
}
