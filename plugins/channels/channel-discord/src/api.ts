import { codeOf, isNotSent, messageOf, notSent } from '@claw/core/lib';
import {
  type APIMessage,
  type APIUser,
  DiscordAPIError,
  RateLimitError,
  REST,
  Routes,
  SnowflakeUtil,
} from 'discord.js';

const PAGE_SIZE = 100;
/** It allows for an upload. */
const REQUEST_MS = 120_000;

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
      timeout: REQUEST_MS,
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
  return String((BigInt(timestamp) - SnowflakeUtil.epoch) << 22n);
}

export function newest(...ids: (string | undefined)[]): string {
  return ids.reduce<string>((best, id = '0') => (BigInt(id) > BigInt(best) ? id : best), '0');
}

/** The channel or message is gone, or the bot may not see it. */
export function isOutOfReach(error: unknown): boolean {
  return error instanceof DiscordAPIError && [403, 404].includes(error.status);
}

/** What went wrong, for a person. */
export function reasonOf(error: unknown): string {
  if (error instanceof RateLimitError) return 'Discord asked the bot to slow down.';
  if (!(error instanceof DiscordAPIError)) return messageOf(error) || `The request failed: ${codeOf(error)}`;
  return error.status === 401
    ? REFUSED_TOKEN
    : `Discord answered with ${error.code ?? error.status}: ${error.message}`;
}

/** Rethrows a refusal as `NotSent`. After any other failure, the request may have had its effect. */
export function rethrow(error: unknown): never {
  const reason = reasonOf(error);
  if (isNotSent(error)) throw error;
  if (error instanceof RateLimitError)
    throw notSent('later', reason, Math.max(error.retryAfter, error.timeToReset));
  // A wrong token can be put right while the message waits.
  if (error instanceof DiscordAPIError) throw notSent(error.status === 401 ? 'later' : 'never', reason);
  throw new Error(reason);
}
