import { APIError } from '@anthropic-ai/sdk/core/error';
import { Stream } from '@anthropic-ai/sdk/core/streaming';
import type {
  ContentBlock,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  RedactedThinkingBlockParam,
  StopReason,
  ThinkingBlockParam,
} from '@anthropic-ai/sdk/resources/messages';
import type { AssistantMessage, ModelRequest } from '@claw/core';
import { modelError } from '@claw/core/lib';
import { brokenOff, type Cut, Draft, type Replay } from '@claw/core/lib/provider';

export type Thought = ThinkingBlockParam | RedactedThinkingBlockParam;

const CUTS: Partial<Record<StopReason, Cut>> = { max_tokens: 'limit', refusal: 'filter' };

export async function readAnswer(
  response: Response,
  request: ModelRequest,
  replay: Replay,
): Promise<AssistantMessage> {
  const answer = new Answer(request);
  // The library's own iterator hides pings, which are all that comes from a model that thinks unseen.
  for await (const { event, data } of Stream.rawEvents(response)) {
    request.onAlive?.();
    if (!data || event === 'ping') continue;
    const body = JSON.parse(data);
    if (event === 'error') throw new APIError(undefined, body, undefined, response.headers, body.error?.type);
    answer.add(body);
  }
  return answer.finish(replay);
}

/** Puts an assistant message together from its events. */
class Answer {
  readonly #request: ModelRequest;
  readonly #draft: Draft<Thought>;
  #block?: ContentBlock;
  /** The arguments of the call that is being written. */
  #json = '';
  readonly #tokens = { fresh: 0, cached: 0, written: 0, output: 0 };
  #stop?: StopReason | null;

  constructor(request: ModelRequest) {
    this.#request = request;
    this.#draft = new Draft(request);
  }

  add(event: RawMessageStreamEvent): void {
    if (event.type === 'message_start') this.#count(event.message.usage);
    else if (event.type === 'content_block_start') this.#open(event.content_block);
    else if (event.type === 'content_block_delta') this.#extend(event.delta);
    else if (event.type === 'content_block_stop') this.#close();
    else if (event.type === 'message_delta') {
      this.#count(event.usage);
      this.#stop = event.delta.stop_reason;
    }
  }

  finish(replay: Replay): AssistantMessage {
    if (!this.#stop) throw brokenOff();
    if (this.#stop === 'model_context_window_exceeded')
      throw modelError('overflow', 'The conversation left the model no room for its answer.');
    this.#close();
    const { fresh, cached, written, output } = this.#tokens;
    this.#draft.usage = { input: fresh + cached + written, cached, written, output };
    return this.#draft.finish(replay, CUTS[this.#stop]);
  }

  #open(block: ContentBlock): void {
    this.#block = block;
    this.#json = '';
    if (block.type === 'text') this.#draft.write(block.text);
    if (block.type === 'thinking') this.#request.onThinking?.();
  }

  #extend(delta: RawContentBlockDelta): void {
    const block = this.#block;
    if (delta.type === 'text_delta') this.#draft.write(delta.text);
    if (delta.type === 'input_json_delta') this.#json += delta.partial_json;
    if (block?.type !== 'thinking') return;
    if (delta.type === 'thinking_delta') block.thinking += delta.thinking;
    if (delta.type === 'signature_delta') block.signature = delta.signature;
  }

  #close(): void {
    const block = this.#block;
    this.#block = undefined;
    if (block?.type === 'text') this.#draft.endText();
    if (block?.type === 'thinking' || block?.type === 'redacted_thinking') this.#draft.addThought(block);
    if (block?.type === 'tool_use') {
      const args = this.#json || JSON.stringify(block.input ?? {});
      this.#draft.addCall({ id: block.id, name: block.name, arguments: args });
    }
  }

  /** Each count is the total so far, and an event may leave any out. */
  #count(usage: Partial<MessageDeltaUsage> = {}): void {
    const tokens = this.#tokens;
    tokens.fresh = usage.input_tokens ?? tokens.fresh;
    tokens.cached = usage.cache_read_input_tokens ?? tokens.cached;
    tokens.written = usage.cache_creation_input_tokens ?? tokens.written;
    tokens.output = usage.output_tokens ?? tokens.output;
  }
}
