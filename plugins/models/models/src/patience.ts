import type { Context, Input, ModelError, ModelProgress, ModelRequest, TurnInfo } from '@claw/core';
import { backoffMs, isModelError, kindOf, MINUTE_MS, modelError, pause, plural } from '@claw/core/lib';
import type { ModelHealth } from './health.ts';
import type manifest from './manifest.ts';

/** @limit How long a model call waits out a rate limit, unless it answers a person's chat message. */
const MAX_RATE_LIMIT_WAIT_MS = 90_000;
const FIRST_WAIT_MS = 2000;
const MAX_WAIT_MS = MINUTE_MS;
/** How often a waiting call looks whether claw is stopping. */
const GLANCE_MS = 250;

/** Waits for a chain of models that all failed in a way that passes. It holds no place in the queue meanwhile. */
export class Patience {
  readonly #ctx: Context<typeof manifest>;
  readonly #health: ModelHealth;

  constructor(ctx: Context<typeof manifest>, health: ModelHealth) {
    this.#ctx = ctx;
    this.#health = health;
  }

  async run<Result>(
    chain: string[],
    request: ModelRequest,
    progress: ModelProgress,
    attempt: (progress: ModelProgress) => Promise<Result>,
  ): Promise<Result> {
    using holds = new DisposableStack();
    let until: number | undefined;
    for (let round = 1; ; round++) {
      try {
        return await attempt(round === 1 ? progress : { ...progress, onNotice: undefined });
      } catch (error) {
        const chat = this.#waitingChat(request);
        if (!isModelError(error) || !(chat ? mayPass(error) : error.sign === 'rate-limit')) throw error;

        until ??= chat ? await this.#keptUntil(chat, chain) : Date.now() + MAX_RATE_LIMIT_WAIT_MS;
        const leftMs = until - Date.now();
        if (leftMs <= (error.retryAfterMs ?? 0)) throw round === 1 ? error : gaveUp(error);
        if (round === 1) {
          holds.use(request.turn?.clock?.hold());
          if (chat) this.#tell(chat, error);
          else progress.onNotice?.('The model is rate-limited, so I am waiting for it.');
        }
        progress.onDiscard?.();
        const waitMs = error.retryAfterMs ?? Math.min(backoffMs(round, FIRST_WAIT_MS, MAX_WAIT_MS), leftMs);
        await wait(waitMs, request, error);
      }
    }
  }

  /** The turn, if the call is an engine's and answers someone who will get the reply whenever it comes. */
  #waitingChat({ turn, cacheKey }: ModelRequest): TurnInfo | undefined {
    if (!cacheKey || turn?.conversation.kind !== 'chat' || this.#ctx.config.modelOutageMinutes === 0)
      return undefined;
    return turn.inputs.some((input) => this.#isFromPersonInChat(input)) ? turn : undefined;
  }

  /** A program that calls the HTTP API is blocked until it has its reply, and so is a shell that runs `claw ask`. */
  #isFromPersonInChat({ kind, origin, replyTo, attended }: Input): boolean {
    if (kind !== 'message' || !replyTo || (origin !== 'owner' && origin !== 'guest')) return false;
    if (!kindOf(replyTo.channel, this.#ctx.list('channels'))?.declaration.local) return true;
    return !!attended && replyTo.channel !== 'terminal';
  }

  /** It counts from stored times, so that neither a restart nor a queue of messages lengthens the wait. */
  async #keptUntil(turn: TurnInfo, chain: string[]): Promise<number> {
    const acceptedAt = (await this.#ctx.find('inbox'))?.receipt(turn.id)?.acceptedAt ?? Date.now();
    const failingSince = this.#health.failingAmong(chain).map(({ since }) => since);
    return Math.max(acceptedAt, ...failingSince) + this.#ctx.config.modelOutageMinutes * MINUTE_MS;
  }

  /** Under a fixed key, so that a turn says it once, even across a restart. */
  #tell(turn: TurnInfo, { sign, message }: ModelError): void {
    const limit = plural(this.#ctx.config.modelOutageMinutes, 'minute');
    const state = sign === 'rate-limit' ? 'is rate-limited' : 'is not answering';
    const promise = `The model ${state}. I am waiting for it, for up to ${limit}, and will answer your messages when it is back. \`/stop\` ends the wait.`;
    // The cause can name the owner's servers, so other people are not told it.
    const text = turn.conversation.audience === 'private' ? `${promise}\n\n${message}` : promise;
    turn.say?.(`model-${sign === 'rate-limit' ? 'limited' : 'down'}`, { text });
  }
}

export function mayPass({ sign }: ModelError): boolean {
  return sign === 'rate-limit' || sign === 'outage' || sign === 'server-error';
}

function gaveUp({ kind, message, retryAfterMs }: ModelError): ModelError {
  return modelError(kind, `I have stopped waiting for the model.\n${message}`, retryAfterMs);
}

async function wait(
  ms: number,
  { signal, turn, cacheKey }: ModelRequest,
  failure: ModelError,
): Promise<void> {
  const end = Date.now() + ms;
  do {
    await pause(Math.min(ms, GLANCE_MS), signal);
    signal.throwIfAborted();
    // Only an engine's calls, which have a key, can be left to the next process.
    if (turn?.shouldPause?.()) throw cacheKey ? modelError('postponed', 'claw is stopping.') : failure;
  } while (Date.now() < end);
}
