import type { AssistantMessage, ModelRequest, Thinking } from '@claw/core';
import { Ladder, Replay } from '@claw/core/lib/provider';
import type {
  ResponseCreateParamsStreaming,
  ResponseStreamEvent,
} from 'openai/resources/responses/responses';
import { effortsFor } from '../efforts.ts';
import type { Api } from '../provider.ts';
import type { OpenAiServer } from '../server.ts';
import { readAnswer } from './answer.ts';
import { requestBody } from './request.ts';

type Reasoning = Pick<ResponseCreateParamsStreaming, 'include' | 'reasoning'>;

const STALE = /invalid_encrypted_content|could not be (verified|decrypted)|without its required/i;

/** The Responses API, with nothing stored at the server. Reasoning comes back encrypted, and is sent again. */
export class Responses implements Api {
  readonly #server: OpenAiServer;
  readonly #ladder = new Ladder(reasoningFields);

  constructor(server: OpenAiServer) {
    this.#server = server;
  }

  async complete(model: string, author: string, request: ModelRequest): Promise<AssistantMessage> {
    const replay = new Replay(author, request.messages);
    const events = await this.#ladder.climb(model, request.thinking, (reasoning) =>
      replay.unless(STALE, () => this.#send(model, request, replay, reasoning)),
    );
    return readAnswer(events, request, replay);
  }

  async #send(
    model: string,
    request: ModelRequest,
    replay: Replay,
    reasoning: Reasoning,
  ): Promise<AsyncIterable<ResponseStreamEvent>> {
    const { client, settings } = this.#server;
    const body = {
      ...(await requestBody(request, replay)),
      model,
      max_output_tokens: settings.maxTokens,
      ...reasoning,
    };
    const { data, response } = await client.responses.create(body, { signal: request.signal }).withResponse();
    await this.#server.refuseWebPage(response);
    return data;
  }
}

/** A model that does not reason refuses even the request to include its reasoning. */
function reasoningFields(level?: Thinking): Reasoning[] {
  const sealed: Reasoning = { include: ['reasoning.encrypted_content'] };
  return [...effortsFor(level).map((effort) => ({ ...sealed, reasoning: { effort } })), sealed, {}];
}
