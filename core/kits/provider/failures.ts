import type { ModelError, ProviderSettings } from '../../contracts/index.ts';
import { codeOf, isModelError, messageOf, modelError } from '../../lib/errors.ts';
import { oneLine } from '../../lib/format.ts';

/** What a server said against a request, as the libraries of OpenAI and Anthropic both throw it. */
interface Refusal extends Error {
  status?: number;
  headers?: Headers;
  code?: string | number | null;
  type?: string | null;
  error?: { error?: { message?: string }; metadata?: { raw?: unknown } };
}

/** A provider, by its key under `providers` in config.yaml. */
interface Configured {
  name: string;
  settings: ProviderSettings;
}

const OVERFLOW =
  /context_length_exceeded|exceed_context_size|exceeds the (available )?context|maximum (context|prompt|model) length|(prompt|input) is too long|input token count.{0,40}exceeds|reduce the length of the messages|context length of only|greater than the context length|exceed context limit/i;
const BILLING =
  /insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|billing_error|credit balance is too low/;
const IMAGE = /image|multi-?modal|\bvision\b/i;
const BAD_KEY = /invalid_api_key|API key not valid|valid API key/i;

const NETWORK: Record<string, string> = {
  ECONNREFUSED: 'nothing is listening there. Start the server, or correct the address',
  ENOTFOUND: 'no such host is known. Check the network and the address',
  EAI_AGAIN: 'the name could not be looked up. Check the network',
};

/** Sorts a failure by what may help, and words it for the user. */
export function explain(error: unknown, provider: Configured, hasImages = false): ModelError {
  if (isRefusal(error)) return refusal(error, provider, hasImages);

  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  if (isModelError(cause)) return cause;
  const { baseUrl } = provider.settings;
  const known = failedAtProxy(cause, baseUrl)
    ? 'the proxy cannot be reached. Check HTTPS_PROXY and HTTP_PROXY'
    : NETWORK[codeOf(cause) ?? ''];
  const reason = known ?? oneLine(messageOf(cause), 200).replace(/\.$/, '');
  // The libraries wrap a failure to connect in their own error, which has a status field with nothing in it.
  const what = 'status' in Object(error) ? `Cannot reach ${baseUrl}` : `The answer from ${baseUrl} broke off`;
  return modelError('busy', `${what}: ${reason}.`);
}

/** All that a server said, if its objection is one that another wording of the request may meet. */
export function objectionIn(error: unknown): string {
  return isRefusal(error) && [400, 402, 422].includes(error.status!) ? detailsOf(error) : '';
}

function isRefusal(error: unknown): error is Refusal {
  return error instanceof Error && !!((error as Refusal).status ?? (error as Refusal).error);
}

function detailsOf(error: Refusal): string {
  return `${error.message} ${JSON.stringify(error.error)}`;
}

/** A failed connection names its port, and a failed look-up its host. */
function failedAtProxy(cause: unknown, baseUrl: string): boolean {
  const tried = Object(cause) as { port?: number; hostname?: string };
  if (!tried.port && !tried.hostname) return false;
  const { hostname, port, protocol } = new URL(baseUrl);
  if (tried.hostname) return tried.hostname !== hostname;
  return tried.port !== Number(port || (protocol === 'https:' ? 443 : 80));
}

function refusal(error: Refusal, { name, settings }: Configured, hasImages: boolean): ModelError {
  // An error inside a stream has no status of its own, though OpenRouter puts one in its code.
  const status = error.status ?? (Number(error.code) || undefined);
  const details = detailsOf(error);
  const said = `The server said: ${wordsOf(error)}`;
  const wait = retryAfterMs(error.headers);

  if (status === 401 || BAD_KEY.test(details)) {
    const fix = settings.apiKeyEnv
      ? `The key was refused (HTTP ${status ?? 401}). Set a new one with: claw secret set ${settings.apiKeyEnv}`
      : `The server wants a key (HTTP ${status ?? 401}). Name its secret in providers.${name}.apiKeyEnv, or with: claw onboard --api-key-env NAME`;
    // What it said is left out, since servers quote part of the key.
    return modelError('refused', fix);
  }
  if (BILLING.test(details) || (status === 402 && !wait))
    return modelError('refused', `The account is out of credit. ${said}`);
  if (status === 429) return modelError('busy', `It is rate-limited. ${said}`, wait);
  if (OVERFLOW.test(details))
    return modelError('overflow', `The conversation is too long for the model. ${said}`);
  if (hasImages && (status === 413 || IMAGE.test(details))) return modelError('image', said);
  if (status === 413) return modelError('overflow', `The request is too large. ${said}`);
  const movedTo = error.headers?.get('location');
  if (movedTo)
    return modelError('refused', `The API has moved to ${movedTo}. Correct providers.${name}.baseUrl.`);
  if (status === 404) {
    return modelError('refused', `Check the model's id, and the address ${settings.baseUrl}. ${said}`);
  }
  const passing = status
    ? status >= 500 || [402, 408, 409].includes(status)
    : error.type !== 'invalid_request_error';
  return modelError(passing ? 'busy' : 'refused', said, wait);
}

function wordsOf({ message, error }: Refusal): string {
  // OpenRouter says "Provider returned error", and keeps the reason here.
  const reason = typeof error?.metadata?.raw === 'string' ? `: ${error.metadata.raw}` : '';
  return oneLine((error?.error?.message ?? message) + reason, 300);
}

function retryAfterMs(headers: Headers | undefined): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const ms = Number(headers?.get('retry-after-ms')) || Number(after) * 1000 || Date.parse(after) - Date.now();
  return ms > 0 ? ms : undefined;
}
