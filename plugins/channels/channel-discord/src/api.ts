import { codeOf, messageOf } from '@claw/core/lib';
import { refusalOfStatus, sortSendError } from '@claw/core/lib/channel';
import { DiscordAPIError, RateLimitError, REST } from '@discordjs/rest';
import { type APIMessage, type APIUser, Routes } from 'discord-api-types/v10';

/** Discord's ids count milliseconds from the start of 2015. */
const ID_EPOCH_MS = Date.UTC(2015, 0, 1);
const PAGE_SIZE = 100;
/** It allows for an upload. */
const MAX_REQUEST_MS = 120_000;

export const REFUSED_TOKEN =
  'Discord refused the bot token. Reset it under Bot in the developer portal, and store it with `claw secret set`.';

/** One bot's requests. */
export class Api {
  readonly token: string;
  readonly root: string;
  readonly #rest: REST;

  constructor(token: string, root: string) {
    this.token = token;
    this.root = root.replace(/\/+$/, '');
    // A read waits out a rate limit. When to repeat a write is for the outbox to decide.
    this.#rest = new REST({
      api: this.root,
      retries: 0,
      timeout: MAX_REQUEST_MS,
      rejectOnRateLimit: ({ method }) => method.toUpperCase() !== 'GET',
    });
  }

  /** The library forgets its token after one refusal. */
  get rest(): REST {
    return this.#rest.setToken(this.token);
  }

  me(): Promise<APIUser> {
    return this.rest.get(Routes.user()) as Promise<APIUser>;
  }

  /** A channel's messages after an id, oldest first. */
  async *messagesAfter(channel: string, after: string, signal?: AbortSignal): AsyncGenerator<APIMessage> {
    for (let full = true; full;) {
      const query = new URLSearchParams({ after, limit: String(PAGE_SIZE) });
      const page = (await this.rest.get(Routes.channelMessages(channel), {
        query,
        signal: ownSignal(signal),
      })) as APIMessage[];
      yield* page.toReversed();
      full = page.length === PAGE_SIZE;
      after = page[0]?.id ?? after;
    }
  }
}

/** The library never takes its listener off a signal, so each request gets one that can be collected. */
export function ownSignal(signal?: AbortSignal): AbortSignal | undefined {
  return signal && AbortSignal.any([signal]);
}

/** The lowest id of that moment. Ids grow with time. */
export function idAt(timestamp: number): string {
  return String(BigInt(timestamp - ID_EPOCH_MS) << 22n);
}

export function newest(...ids: (string | undefined)[]): string {
  return ids.reduce<string>((best, id = '0') => (BigInt(id) > BigInt(best) ? id : best), '0');
}

/** The channel or message is gone, or the bot may not see it. */
export function isOutOfReach(error: unknown): boolean {
  return error instanceof DiscordAPIError && [403, 404].includes(error.status);
}

/** What went wrong, for a person. */
export function describeError(error: unknown): string {
  if (error instanceof RateLimitError) return 'Discord asked the bot to slow down.';
  if (!(error instanceof DiscordAPIError)) return messageOf(error) || `The request failed: ${codeOf(error)}`;
  return error.status === 401
    ? REFUSED_TOKEN
    : `Discord answered with ${error.code ?? error.status}: ${error.message}`;
}

export function throwSendError(error: unknown): never {
  const reason = describeError(error);
  if (error instanceof RateLimitError) {
    const retryAfterMs = Math.max(error.retryAfter, error.timeToReset);
    throw sortSendError(error, { reason, refusal: 'rate-limited', retryAfterMs });
  }
  const refusal = error instanceof DiscordAPIError ? refusalOfStatus(error.status) : undefined;
  throw sortSendError(error, { reason, refusal });
}
