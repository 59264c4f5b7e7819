import type { Attachment, Conversation } from './history.ts';
import type { Origin, TurnInfo } from './inbox.ts';
import type { Schema } from './plugin.ts';

export type Message = UserMessage | AssistantMessage | ToolMessage;

export interface UserMessage {
  role: 'user';
  /** What was said. */
  text: string;
  /** What claw adds, such as the time. It is joined to `text` before a provider sees the message. */
  note?: string;
  images?: Attachment[];
  origin?: Origin;
  /** These two are as in its `Input`. Either exposes the context. */
  untrusted?: boolean;
  encloses?: boolean;
  /** The parts of `note` that compaction carries word for word. */
  keep?: string[];
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  calls: ToolCall[];
  /** Who wrote it, as `provider/id`. */
  model: string;
  usage?: Usage;
  /** The provider's own data, such as reasoning and signatures. Replay it only to the same model. */
  opaque?: unknown;
}

export interface ToolMessage {
  role: 'tool';
  callId: string;
  text: string;
  images?: Attachment[];
  failed?: boolean;
  /** The call was cut off, and may or may not have taken effect. */
  outcome?: 'unknown';
  untrusted?: boolean;
  keep?: boolean;
}

export interface ToolCall {
  /** Unique within its message. */
  id: string;
  name: string;
  /** JSON as the model wrote it, so it may not parse. */
  arguments: string;
}

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Schema;
}

export interface Usage {
  /** Includes `cached` and `written`. */
  input: number;
  /** Read from the provider's prompt cache. */
  cached: number;
  /** Written to that cache, where the provider counts it. */
  written?: number;
  output: number;
}

/** How hard a model reasons before it answers. */
export type Thinking = 'off' | 'low' | 'medium' | 'high' | 'max';

export interface ModelRequest {
  system: string;
  /** They begin with a user message, and every call is followed by its result. */
  messages: Message[];
  tools: ToolSpec[];
  signal: AbortSignal;
  /** Whom it is for, so that it counts against their cap. */
  turn?: TurnInfo;
  /** Requests with the same key share a prefix. */
  cacheKey?: string;
  /** A model that lacks this level takes the nearest that it has. Without one, the model decides. */
  thinking?: Thinking;
  /** Gets the visible text as it is written. */
  onText?(delta: string): void;
  /** Hears of output that is not shown, such as reasoning, so that a model at work is not taken for silent. */
  onAlive?(): void;
  /** Hears that the model has begun to reason, which it may do without a sign. */
  onThinking?(): void;
}

export interface ProviderDeclaration {
  description: string;
  /** What the server at its `baseUrl` speaks, for programs that call it themselves. */
  protocol?: 'openai-chat' | 'openai-responses' | 'anthropic-messages';
  /** Under `providers.NAME` in config.yaml. */
  settings: Schema;
}

/** The settings that onboarding knows. Declare them with `providerSettings` from `@claw/core/manifest`. */
export interface ProviderSettings {
  baseUrl: string;
  apiKeyEnv?: string;
  contextWindow?: number;
  maxTokens?: number;
  /** Sent with every request. `valueEnv` names the secret that holds a value. */
  headers?: Record<string, string | { valueEnv: string }>;
}

/** Opens the provider that config.yaml calls `name`. */
export type Provider<Settings = Record<string, unknown>> = (
  name: string,
  settings: Settings,
) => ProviderClient;

export interface ProviderClient {
  /** Makes one attempt. Returns a whole message with text or calls, or throws a `ModelError`. */
  complete(model: string, request: ModelRequest): Promise<AssistantMessage>;
  /** The context window in tokens, as it is really served, if that can be known. */
  window?(model: string): Promise<number | undefined>;
  /** A vector for each text, in order. */
  embed?(model: string, texts: string[], signal: AbortSignal): Promise<number[][]>;
  /** The words spoken in a recording, whose name ends as its format does. */
  transcribe?(model: string, audio: File, signal: AbortSignal): Promise<string>;
  /** The ids of the models on offer. */
  list?(): Promise<string[]>;
  /** Has a local server make a copy of the model with this window. Returns its id, if the server can. */
  widen?(model: string, tokens: number): Promise<string | undefined>;
}

/** Make one with `modelError` from `@claw/core/lib`. Its message is written for the user. */
export interface ModelError extends Error {
  /**
   * - `busy` may pass: a rate limit, an outage, a broken stream or an empty answer.
   * - `overflow`: the request does not fit the window.
   * - `image`: an image was rejected.
   * - `refused`: trying again will not help, as with a bad key or no credit.
   * - `capped`: a meter refused it, in words that anyone may hear.
   * - `postponed`: the turn should pause, and leave the call to the next process.
   */
  kind: 'busy' | 'overflow' | 'image' | 'refused' | 'capped' | 'postponed';
  retryAfterMs?: number;
  /**
   * What was seen, where that tells what to try next.
   * - `rate-limit` and `outage` are waited out.
   * - `objection`: the server found fault with the request, and may take it in another form or shorter.
   * - `server-error` may be either an outage or an objection.
   * - `empty`: the model ended with no text and no calls.
   */
  sign?: 'rate-limit' | 'outage' | 'objection' | 'server-error' | 'empty';
}

/** A model that has not answered since it last failed. */
export interface FailingModel {
  model: string;
  /** When the first of these failures was. */
  since: number;
  failures: number;
  /** The latest failure, for the owner alone. */
  problem: string;
}

/** Models by `provider/id`, with retries and fallbacks. */
export interface Models {
  /** The agent's model, or `preferred` in its place, then its fallbacks. Empty when none is set up. */
  chain(agent: string, preferred?: string): string[];
  /** Throws, naming the fix, unless `model` names a provider that is set up. */
  check(model: string): void;
  /** Those of these models whose latest request failed, in this process or an earlier one. */
  failing(models: string[]): FailingModel[];
  /** What the providers that are set up have on offer. One that does not answer is left out. */
  list(): Promise<string[]>;
  /** Throws unless the model answers one small call, with `settings` in place of its provider's. */
  tryOut(model: string, signal: AbortSignal, settings?: object): Promise<void>;
  /** The context window in tokens, or a default when it is unknown. */
  window(model: string): Promise<number>;
  /** A vector for each text, in order, from one attempt. */
  embed(model: string, texts: string[], signal: AbortSignal): Promise<number[][]>;
  /** The words spoken in a recording, from one attempt. A meter may refuse it. */
  transcribe(model: string, audio: File, request: Pick<ModelRequest, 'signal' | 'turn'>): Promise<string>;
  /**
   * Walks the chain until a model answers, or throws a `ModelError` that says why none did. An overflow
   * is thrown at once, for the caller to shorten the request. It waits out a rate limit, and for a person's chat
   * message an outage too.
   */
  complete(chain: string[], request: ModelRequest, progress?: ModelProgress): Promise<AssistantMessage>;
}

/** The agent's model and reasoning level, or what `/model` and `/think` have put in their place. */
export interface ModelChoices {
  of(conversation: Conversation): { chain: string[]; thinking?: Thinking };
}

export interface ModelProgress {
  /** The call has its place in the queue and has passed the meters. A time limit on the model starts here. */
  onBegin?(): void;
  /** The text streamed so far is void, because another attempt begins. */
  onDiscard?(): void;
  /** Something that the user should hear now, such as a model that is slow to answer. */
  onNotice?(text: string): void;
}

/** Sees every model call. One that cannot be loaded refuses them all. */
export interface Meter {
  /** Refuses the call by throwing, or makes it wait by returning a `Hold`. It may see a call more than once. */
  before(request: ModelRequest): Hold | void;
  /** The answer is held back until a promise that this returns has resolved. */
  after(request: ModelRequest, answer: AssistantMessage): void | Promise<void>;
}

/** A call waits, as for the owner's answer, and takes no place in the queue meanwhile. */
export interface Hold {
  /** When this resolves, the meters see the call again. If it rejects, the call is refused. */
  until: Promise<void>;
}
