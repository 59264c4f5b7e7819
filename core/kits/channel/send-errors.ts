import { codeOf, isNotSent, messageOf, notSent } from '../../lib/errors.ts';
import { NetworkError } from '../network/http.ts';

/** A service's clear word that it did not take a message. */
export type Refusal = 'rate-limited' | 'unauthorized' | 'rejected';

/** What a channel can tell about a failed send. */
export interface SendFailure {
  /** What went wrong, for a person, and without any token. The default is the error's message. */
  reason?: string;
  refusal?: Refusal;
  retryAfterMs?: number;
  /** It failed in a step that shows nothing in the chat, such as an upload. */
  beforeMessage?: boolean;
}

const CONNECT_ERROR_CODES = new Set([
  'ECONNREFUSED',
  'ENOTFOUND',
  'EAI_AGAIN',
  'ENETUNREACH',
  'EHOSTUNREACH',
  'UND_ERR_CONNECT_TIMEOUT',
]);

/**
 * The error for `send` to throw. Most services cannot tell a repeat from a new message, so it is a `NotSent` only
 * when the message surely did not arrive. It has no `cause`, since a library's error may hold the token.
 */
export function sortSendError(error: unknown, failure: SendFailure = {}): Error {
  if (isNotSent(error)) return error;
  const { reason = messageOf(error), refusal, retryAfterMs, beforeMessage } = failure;
  if (refusal === 'rejected') return notSent('never', reason);
  // A rate limit passes, and a token or a permission can be put right while the message waits.
  if (refusal || beforeMessage || neverConnected(error)) return notSent('later', reason, retryAfterMs);
  return new Error(reason);
}

/** A server error is no refusal: the message may well have gone out. */
export function refusalOfStatus(status: number): Refusal | undefined {
  if (status === 429) return 'rate-limited';
  if (status === 401) return 'unauthorized';
  return status >= 400 && status < 500 ? 'rejected' : undefined;
}

function neverConnected(error: unknown): boolean {
  if (error instanceof NetworkError) return !error.reached;
  if (!(error instanceof Error)) return false;
  if (!CONNECT_ERROR_CODES.has(codeOf(error) ?? '')) return neverConnected(error.cause);
  // A route can also be lost under an open connection, after the request has gone.
  const { syscall } = error as NodeJS.ErrnoException;
  return syscall !== 'read' && syscall !== 'write';
}
