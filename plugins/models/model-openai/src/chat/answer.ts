import type { AssistantMessage, ModelRequest, ToolCall, Usage } from '@claw/core';
import { brokenOff, checked, type Cut } from '@claw/core/lib/provider';
import { APIError } from 'openai/core/error';
import { type CallDelta, Calls } from './calls.ts';
import { TagFilter } from './tags.ts';
import { writtenCall } from './written-calls.ts';

/** One event of a stream, or a whole answer. Compatible servers may leave out any of it. */
export interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    total_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number };
    prompt_cache_hit_tokens?: number;
  } | null;
  system_fingerprint?: string;
  error?: object;
}

interface Delta {
  content?: string | { type: string; text?: string }[] | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: Detail[] | null;
  extra_content?: object;
  tool_calls?: CallDelta[] | null;
}

/** A block of OpenRouter's reasoning, or a piece of one. */
interface Detail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
  signature?: string | null;
}

/** What is stored with a message, for the model that wrote it. */
export interface Opaque {
  version: 1;
  /** Fields that go back on the message as they came. */
  message: {
    reasoning?: string;
    reasoning_content?: string;
    reasoning_details?: Detail[];
    extra_content?: object;
  };
  /** The same for each call, in order. */
  calls?: object[];
  /** Goes back only to a model that insists on it. Some servers refuse their own field. */
  reasoning?: string;
}

const CUTS: Record<string, Cut> = { length: 'limit', content_filter: 'filter' };

export function isFromOllama({ system_fingerprint }: Chunk): boolean {
  return system_fingerprint === 'fp_ollama';
}

/** Puts an assistant message together from its chunks. */
export class Answer {
  readonly #request: ModelRequest;
  readonly #text: TagFilter<Omit<ToolCall, 'id'>>;
  readonly #calls = new Calls();
  readonly #opaque: Opaque = { version: 1, message: {} };
  #usage?: Usage;
  #finish?: string;

  constructor(request: ModelRequest) {
    this.#request = request;
    this.#text = new TagFilter(
      (text) => request.onText?.(text),
      (body) => writtenCall(body, request.tools),
    );
  }

  add(chunk: Chunk): void {
    const { choices, usage, error } = chunk;
    if (error) throw new APIError(undefined, error, undefined, undefined);
    this.#request.onAlive?.();
    if (usage) {
      const cached = usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0;
      const input = usage.prompt_tokens ?? 0;
      // Gemini and xAI bill their reasoning, and count it only in the total.
      const output = Math.max(usage.completion_tokens ?? 0, input && (usage.total_tokens ?? 0) - input);
      this.#usage = { input, cached, output };
    }
    const { message, delta = message, finish_reason } = choices?.[0] ?? {};
    this.#finish = finish_reason || (message ? 'stop' : this.#finish);
    if (!delta) return;

    const { content, refusal } = delta;
    const text = Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : content;
    this.#text.push(text || refusal || '');
    for (const call of delta.tool_calls ?? []) this.#calls.add(call);
    this.#keep(delta, isFromOllama(chunk));
  }

  finish(author: string, endIsDue = false): AssistantMessage {
    if (this.#finish === 'error' || (endIsDue && !this.#finish && !this.#usage)) throw brokenOff();
    const { text, calls: written } = this.#text.end();
    // A server that parsed the calls may have left them in the text as well.
    if (this.#calls.empty) for (const call of written) this.#calls.add({ function: call });
    const { calls, extras } = this.#calls.end();

    const opaque = { ...this.#opaque, calls: extras };
    const kept = extras || opaque.reasoning || Object.keys(opaque.message).length > 0;
    const answer = { text, calls, model: author, usage: this.#usage, ...(kept && { opaque }) };
    return checked({ role: 'assistant', ...answer }, this.#request, CUTS[this.#finish ?? '']);
  }

  #keep(
    { reasoning, reasoning_content, reasoning_details, extra_content }: Delta,
    wantsReasoningBack: boolean,
  ): void {
    const { message } = this.#opaque;
    if (typeof reasoning_content === 'string') {
      message.reasoning_content = (message.reasoning_content ?? '') + reasoning_content;
    } else if (reasoning && wantsReasoningBack) {
      message.reasoning = (message.reasoning ?? '') + reasoning;
    } else if (reasoning) {
      this.#opaque.reasoning = (this.#opaque.reasoning ?? '') + reasoning;
    }
    if (extra_content) message.extra_content = extra_content;
    for (const detail of reasoning_details ?? []) addDetail((message.reasoning_details ??= []), detail);
  }
}

/** Text and summaries arrive in pieces, and a signature holds only for the whole. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = piece.type === 'reasoning.text' ? 'text' : piece.type === 'reasoning.summary' && 'summary';
  if (!field || !last || last.type !== piece.type || last.index !== piece.index) {
    details.push(piece);
    return;
  }
  last[field] = (last[field] ?? '') + (piece[field] ?? '');
  if (piece.signature) last.signature = piece.signature;
}
