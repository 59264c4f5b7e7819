import { setTimeout as sleep } from 'node:timers/promises';
import type { Secrets } from '@claw/core';
import { codeOf, messageOf, notSent, oneLine, unlessAborted } from '@claw/core/lib';
import { fileTooLarge, MAX_FILE_BYTES, receiveFile } from '@claw/core/lib/attachments';
import { SocketModeClient } from '@slack/socket-mode';
import {
  type Logger,
  LogLevel,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
  WebClient,
  type WebClientOptions,
} from '@slack/web-api';
import { APP_MANIFEST } from './app.ts';

export type Settings = { tokenEnv: string; appTokenEnv: string; apiRoot: string };

export interface Bot {
  id: string;
  name: string;
}

export interface Upload {
  id: string;
  name?: string;
  subtype?: string;
  size?: number;
  url_private?: string;
  is_external?: boolean;
}

const CALL_DEADLINE_MS = 30_000;
const FILE_DEADLINE_MS = 180_000;

const BAD_TOKEN = /^(invalid_auth|not_authed|account_inactive|token_revoked|token_expired)$/;
/** Slack says that the call may have taken effect before one of these. */
const DOUBTFUL = /^(internal_error|fatal_error|request_timeout|service_unavailable)$/;
const UNREACHED = [
  'ECONNREFUSED',
  'ENOTFOUND',
  'EAI_AGAIN',
  'ENETUNREACH',
  'EHOSTUNREACH',
  'UND_ERR_CONNECT_TIMEOUT',
];

/** The SDK would print to the console. Every failure also reaches us as an error. */
const ignore = (): void => {};
const logger: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** One app in one workspace. */
export class Account {
  readonly web: WebClient;
  readonly appToken: string;
  readonly #settings: Settings;
  readonly #options: WebClientOptions;

  constructor(settings: Settings, secrets: Secrets) {
    const token = tokenFrom(secrets, settings.tokenEnv, 'xoxb-', 'Install App');
    this.appToken = tokenFrom(secrets, settings.appTokenEnv, 'xapp-', 'Basic Information');
    this.#settings = settings;
    // The SDK's own retries could post a message twice.
    this.#options = {
      slackApiUrl: settings.apiRoot,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      timeout: CALL_DEADLINE_MS,
      logger,
    };
    this.web = new WebClient(token, this.#options);
  }

  /** Asks who the bot is, and refuses one that lacks a scope. */
  async identify(): Promise<Bot> {
    const { user_id, user, team, response_metadata } = await this.web.auth.test().catch((error: unknown) => {
      throw new Error(`${this.#settings.tokenEnv}: ${reasonOf(error)}`);
    });
    const missing = APP_MANIFEST.oauth_config.scopes.bot.filter(
      (scope) => response_metadata?.scopes?.includes(scope) === false,
    );
    if (missing.length === 0) return { id: user_id!, name: `@${user} in ${team}` };
    throw new Error(
      `The Slack app lacks the scopes ${missing.join(', ')}. Add them under OAuth & Permissions, and install it again.`,
    );
  }

  /** Asks for a socket's address and leaves it unused, so that no event is taken from a gateway. */
  async tryAppToken(): Promise<void> {
    await new WebClient(this.appToken, this.#options).apps.connections.open().catch((error: unknown) => {
      throw new Error(`${this.#settings.appTokenEnv}: ${reasonOf(error)}`);
    });
  }

  /** For one connection. The SDK's own reconnecting gives up, with an unhandled error, when the network is down. */
  socket(): SocketModeClient {
    return new SocketModeClient({
      appToken: this.appToken,
      autoReconnectEnabled: false,
      clientOptions: { ...this.#options },
      logger,
    });
  }

  async download({ url_private = '', size = 0, is_external }: Upload): Promise<Uint8Array> {
    // Whoever links a file chooses its address. Neither another host nor the Web API may get the token that way.
    const { origin = '', pathname = '' } = URL.parse(url_private) ?? {};
    const ours = ['https://files.slack.com', new URL(this.#settings.apiRoot).origin];
    if (is_external || !ours.includes(origin) || !/^\/files(-\w+)?\//.test(pathname))
      throw new Error('Slack does not hold it. Upload the file itself.');
    if (size > MAX_FILE_BYTES) throw fileTooLarge();
    const response = await transfer(url_private, { headers: { authorization: `Bearer ${this.web.token}` } });
    return receiveFile(response.body);
  }

  /** Returns the file's id. Nobody sees the file until the upload is completed. */
  async upload(filename: string, bytes: Uint8Array<ArrayBuffer>): Promise<string> {
    const { upload_url, file_id } = await this.web.files.getUploadURLExternal({
      filename,
      length: bytes.length,
    });
    await (await transfer(upload_url!, { method: 'POST', body: bytes })).text();
    return file_id!;
  }
}

function tokenFrom(secrets: Secrets, name: string, prefix: string, page: string): string {
  const token = secrets.get(name)?.trim();
  if (token?.startsWith(prefix) && /^[\w-]+$/.test(token)) return token;
  const problem = token ? `is not a token that begins with ${prefix}` : 'is not set';
  throw new Error(
    `${name} ${problem}. Get it from the app's "${page}" page, then run: claw secret set ${name}`,
  );
}

/** A redirect leads to a sign-in page, which must not be taken for the file. */
async function transfer(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, {
    ...init,
    redirect: 'manual',
    signal: AbortSignal.timeout(FILE_DEADLINE_MS),
  });
  if (response.ok) return response;
  await response.body?.cancel();
  throw new Error(`Slack's file server answered with status ${response.status}.`);
}

/** Makes a call that only reads, and waits out any rate limit. */
export async function patiently<Result>(call: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  for (;;) {
    try {
      return await unlessAborted(signal, call());
    } catch (error) {
      if (!(error instanceof WebAPIRateLimitedError)) throw error;
      await sleep(error.retryAfter * 1000, undefined, { signal });
    }
  }
}

/** Slack's word for why it did nothing. The SDK puts a whole page there when the answer was not JSON. */
export function refusalOf(error: unknown): string | undefined {
  const word = error instanceof WebAPIPlatformError ? error.data.error : '';
  return /^\w+$/.test(word) && !DOUBTFUL.test(word) ? word : undefined;
}

/** What went wrong, for a person. */
export function reasonOf(error: unknown): string {
  if (error instanceof WebAPIRequestError)
    return `The connection to Slack failed: ${messageOf(error.original.cause ?? error.original)}`;
  if (!(error instanceof WebAPIPlatformError)) return messageOf(error);
  const word = oneLine(error.data.error, 80);
  if (BAD_TOKEN.test(word)) return `Slack refused the token (${word}). Copy it again from the app's pages.`;
  if (word === 'not_in_channel') return 'The bot is not in that Slack channel. Add it with /invite.';
  return `Slack answered: ${word}`;
}

/** Slack cannot tell a repeat from a new message, so a send counts as not done only when that is certain. */
export function sendError(error: unknown): Error {
  const reason = reasonOf(error);
  if (error instanceof WebAPIRateLimitedError) return notSent('later', reason, error.retryAfter * 1000);
  if (error instanceof WebAPIRequestError && neverConnected(error.original.cause))
    return notSent('later', reason);
  const refusal = refusalOf(error);
  if (!refusal) return new Error(reason);
  // A token or a scope can be put right while the message waits.
  return notSent(
    BAD_TOKEN.test(refusal) || /^(rate_?limited|missing_scope)$/.test(refusal) ? 'later' : 'never',
    reason,
  );
}

/** A route can also be lost under an open connection, after the request has gone. */
function neverConnected(cause: unknown): boolean {
  const { syscall = '' } = (cause ?? {}) as { syscall?: string };
  return UNREACHED.includes(codeOf(cause) ?? '') && !['read', 'write'].includes(syscall);
}
