import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@claw/core/lib';
import { fileTooLarge, MAX_FILE_BYTES } from '@claw/core/lib/attachments';
import { refusalOfStatus, sortSendError } from '@claw/core/lib/channel';
import { fetchBytes, NetworkError, type HttpRequest } from '@claw/core/lib/http';
// grammy's Node build costs ten times as much to load as its web build.
import { Api, GrammyError, HttpError } from 'grammy/web';

/** How long Telegram may hold a poll open. Any call that takes 15 s more is taken for dead. */
export const POLL_SECONDS = 25;
const MAX_CALL_MS = (POLL_SECONDS + 15) * 1000;
const MAX_TRANSFER_MS = 180_000;
const MAX_DOWNLOAD_ATTEMPTS = 3;

/** One bot on one Bot API server. */
export class Account {
  readonly api: Api;
  /** Tells one token and server from another, without keeping the token. */
  readonly fingerprint: string;
  readonly #filesUrl: string;

  constructor(token: string, apiRoot: string) {
    const root = new URL(apiRoot).href.replace(/\/+$/, '');
    this.api = new Api(token, { apiRoot: root, fetch: fetchJson as never });
    this.fingerprint = hash('sha256', `${root} ${token}`).slice(0, 16);
    this.#filesUrl = `${root}/file/bot${token}/`;
  }

  /** `size` is the message's word. It is heeded first, since a local server fetches the whole file for `getFile`. */
  async download(fileId: string, size = 0, attempt = 1): Promise<Uint8Array> {
    if (size > MAX_FILE_BYTES) throw fileTooLarge();
    try {
      const { file_path } = await this.api.getFile(fileId);
      const url = new URL(this.#filesUrl + file_path);
      const { status, bytes } = await fetchBytes(url, {
        timeoutMs: MAX_TRANSFER_MS,
        maxBytes: MAX_FILE_BYTES,
      });
      if (status !== 200) throw new Error(`Telegram answered the download with status ${status}.`);
      return bytes;
    } catch (error) {
      if (error instanceof NetworkError && error.code === 'TOO_LARGE') throw fileTooLarge();
      if (isRefusal(error, 400, /too big/)) throw new Error('Telegram gives bots no file over 20 MB.');
      if (isRefusal(error, 400) || attempt === MAX_DOWNLOAD_ATTEMPTS) throw new Error(describeError(error));
      await sleep(retryAfterMs(error) ?? attempt * 250);
      return this.download(fileId, size, attempt + 1);
    }
  }
}

async function fetchJson(address: string, request: HttpRequest): Promise<{ json(): unknown }> {
  const url = new URL(address);
  const upload = typeof request.body === 'object';
  const { status, bytes } = await fetchBytes(url, {
    ...request,
    timeoutMs: upload ? MAX_TRANSFER_MS : MAX_CALL_MS,
  });
  return {
    json() {
      try {
        return JSON.parse(bytes.toString());
      } catch {
        // A proxy's error page may quote the URL.
        return {
          ok: false,
          error_code: status,
          description: `${url.host} did not answer as a Bot API server`,
        };
      }
    },
  };
}

export function isRefusal(error: unknown, code: number, description = /^/): error is GrammyError {
  return error instanceof GrammyError && error.error_code === code && description.test(error.description);
}

export function retryAfterMs(error: unknown): number | undefined {
  return isRefusal(error, 429) ? (error.parameters.retry_after ?? 5) * 1000 : undefined;
}

/** What went wrong, for a person. */
export function describeError(error: unknown): string {
  if (error instanceof HttpError) return messageOf(error.error);
  if (isRefusal(error, 401)) return 'Telegram refused the bot token. Check it with /token at @BotFather.';
  if (isRefusal(error, 409))
    return 'Another program is receiving with this bot token. Stop it, or use another bot.';
  if (!(error instanceof GrammyError)) return messageOf(error);
  return `Telegram answered ${error.method} with ${error.error_code}: ${error.description}`;
}

export function throwSendError(error: unknown): never {
  const reason = describeError(error);
  if (error instanceof HttpError) throw sortSendError(error.error, { reason });
  if (!(error instanceof GrammyError)) throw sortSendError(error);
  // The token is part of the path, so 404 means a wrong token or address.
  const refusal = error.error_code === 404 ? 'unauthorized' : refusalOfStatus(error.error_code);
  throw sortSendError(error, { reason, refusal, retryAfterMs: retryAfterMs(error) });
}
