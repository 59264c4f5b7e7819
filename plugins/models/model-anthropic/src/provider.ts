import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import { Models } from '@anthropic-ai/sdk/resources/models';
import type { AssistantMessage, ModelRequest, ProviderClient, ProviderSettings } from '@claw/core';
import { type Endpoint, Ladder, objectionIn, Replay, send } from '@claw/core/lib/provider';
import { readAnswer } from './answer.ts';
import { markForCache, type Ttl } from './cache.ts';
import { requestBody } from './request.ts';
import { answerTokens, thinkingFields, type ThinkingSetting, listThinkingSettings } from './thinking.ts';

type Server = Endpoint<ProviderSettings & { cacheTtl?: Ttl }>;

const STALE = /`signature`|`data` in `redacted_thinking`|cannot be modified|cannot contain `thinking`/;
const OUTPUT_LIMIT = /max_tokens: \d+ > (\d+)/;
const PATIENT_MS = 9000;

export class MessagesProvider implements ProviderClient {
  readonly #server: Server;
  readonly #client: BaseAnthropic;
  readonly #models: Models;
  readonly #ladder = new Ladder(listThinkingSettings);
  /** The longest answer of each model that has refused a longer one. */
  readonly #limits = new Map<string, number>();

  constructor(server: Server) {
    this.#server = server;
    // The full client would load every other API of Anthropic's too.
    this.#client = new BaseAnthropic({
      baseURL: server.root,
      // Without a key the library would look for credentials of its own. None of its headers are sent.
      apiKey: 'unused',
      fetch: (url, init = {}) =>
        send(url as string, init, {
          'anthropic-version': '2023-06-01',
          'x-api-key': server.key() ?? '',
          ...server.headers(),
        }),
      // Retries and patience belong to the models service.
      maxRetries: 0,
      timeout: 3_600_000,
      streamIdleTimeout: null,
      openTelemetry: false,
      logLevel: 'off',
    });
    this.#models = new Models(this.#client);
  }

  complete(model: string, request: ModelRequest): Promise<AssistantMessage> {
    return this.#server.attempt(async () => {
      const replay = new Replay(`${this.#server.name}/${model}`, request.messages);
      const response = await this.#ladder.climb(model, request.thinking, (wording) =>
        replay.unless(STALE, () => this.#send(model, request, replay, wording)),
      );
      await this.#server.refuseWebPage(response);
      return readAnswer(response, request, replay);
    }, request);
  }

  async window(model: string): Promise<number | undefined> {
    const { contextWindow } = this.#server.settings;
    if (contextWindow) return contextWindow;
    const info = await this.#models.retrieve(model, {}, { timeout: PATIENT_MS });
    return info.max_input_tokens ?? undefined;
  }

  list(): Promise<string[]> {
    return this.#server.attempt(async () => {
      const { data } = await this.#models.list({ limit: 1000 }, { timeout: PATIENT_MS });
      return data.filter(({ lifecycle }) => lifecycle !== 'retired').map(({ id }) => id);
    });
  }

  async #send(
    model: string,
    request: ModelRequest,
    replay: Replay,
    wording: ThinkingSetting,
  ): Promise<Response> {
    const { maxTokens = answerTokens(request.thinking), cacheTtl } = this.#server.settings;
    const limit = Math.min(maxTokens, this.#limits.get(model) ?? Infinity);
    const body = await requestBody(model, limit, request, replay);
    // Writing to the cache costs extra, so a request that nothing will follow is not marked.
    if (request.cacheKey) markForCache(body, cacheTtl);
    Object.assign(body, thinkingFields(wording, body));
    try {
      return await this.#client.post('/v1/messages', { body, signal: request.signal }).asResponse();
    } catch (error) {
      const allowed = Number(OUTPUT_LIMIT.exec(objectionIn(error))?.[1]);
      if (!(allowed < limit)) throw error;
      this.#limits.set(model, allowed);
      return this.#send(model, request, replay, wording);
    }
  }
}
